"""A table with a head, a relation and a tail in each row."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from ...errors import InputError
from ..first_rows import may_be_header
from ..headed import Headed, clean_cell, squeezed
from ..records import NO_VALUES
from ..skips import Skips
from ..table import Row, Table
from .column_names import END_ENDINGS, ENDS, ID_ENDINGS, PLAIN_ENDINGS, RELATIONS, TRUTH, WEAK_ENDS
from .node_tables import check_one_name_each, values_in
from .options import GraphOptions
from .parts import TRIPLE_COLUMNS, GraphPart, Node

_FLAGS = "--head_column, --relation_column and --tail_column"
_IF_PAIRS = "; if the rows are pairs, name their relation with --relation_name"
_FALSE, _TRUE = {"0", "-1", "false"}, {"1", "true"}
SAMPLE_ROWS = 2000


def ends_in(header: list[str]) -> list[str] | None:
    """The two words by which this squeezed header means head and tail."""
    return next((pair for pair in ENDS if all(any(end + e in header for e in END_ENDINGS) for end in pair)), None)


def _is_header(cells: list[str]) -> bool:
    # Without the relation's, a row such as "x, causes, y" would pass.
    return bool(ends_in(cells)) and (len(cells) == 2 or bool(set(cells) & set(RELATIONS)))


def with_triple_header(table: Table, options: GraphOptions) -> Headed:
    asked = {squeezed(column) for column in options.named_columns(TRIPLE_COLUMNS).values() if not column.isdecimal()}

    def is_header(cells: list[str]) -> bool:
        return asked <= set(cells) if asked else _is_header(cells)

    headed = Headed.of(table, is_header)
    if options.relation_name and headed.rows and headed.width == 2:
        headed.check_widths()
        rows = [Row(row.place, [row.items(0), [options.relation_name], row.items(1)]) for row in headed.rows]
        return replace(headed, header=headed.header and [headed.header[0], "relation", headed.header[1]], rows=rows)
    return headed


def names_triples(table: Headed, options: GraphOptions) -> bool:
    """Whether the table's header says that it holds triples."""
    asked = [column for column in options.named_columns(TRIPLE_COLUMNS).values() if not column.isdecimal()]
    if asked:
        return all(table.find([squeezed(column)]) is not None for column in asked)
    ends = ends_in(list(map(squeezed, table.header)))
    return ends is not None and not (ends[0] in WEAK_ENDS and table.find(["id"]) is not None)


def read_triples(table: Headed, options: GraphOptions) -> GraphPart:
    if not table.rows:
        raise InputError(f"{table.name}: there are no rows to read")
    roles = _roles(table, options)
    table.check_widths()
    skips, triples = Skips(), []
    nodes: dict[Node, str] = {}
    for row in table.rows_above:
        if row.width >= len(TRIPLE_COLUMNS):
            skips.add("above the header", f"{table.name}, {row.place}")
    header = [table.label(roles[role]) for role in TRIPLE_COLUMNS]
    described = [end for end in ("head", "tail") if roles.keys() & {f"{end} name", f"{end} type"}]
    positions = [roles[role] for role in TRIPLE_COLUMNS]
    ids = _ids_by_name(table, roles)
    for row in table.rows:
        row.check_no_ditto(roles.values(), table.name)
        cells = list(map(row.items, positions))
        if max(map(len, cells)) > 1:
            raise InputError(f"{table.name}, {row.place}: a cell holds a list; give each triple a row of its own")
        written = ["" if (text := clean_cell("".join(cell))) in NO_VALUES else text for cell in cells]
        head, relation, tail = texts = _with_ids(written, row, roles, ids, table.name) if ids else written
        if not all(texts):
            skips.add(f"empty {TRIPLE_COLUMNS[texts.index('')]}", f"{table.name}, {row.place}")
        elif written == header or (row is table.rows[0] and table.header and _is_header(list(map(squeezed, written)))):
            skips.add("repeated header", f"{table.name}, {row.place}")
        elif row.text(roles.get("truth")).strip().lower() in _FALSE:
            skips.add("labelled false", f"{table.name}, {row.place}")
        else:
            triples.append((head, relation, tail, row.place))
            for end in described:
                name = _name_of(end, row, roles) or None
                for kind in values_in(row, roles.get(f"{end} type")):
                    nodes.setdefault(Node(head if end == "head" else tail, name, kind), f"{table.name}, {row.place}")
    check_one_name_each(nodes, f"name columns that tell entities apart with {_FLAGS}")
    return GraphPart.of_rows(
        table.name, triples, nodes, skips=skips, details={"role": "triples", **table.describe(roles)}
    )


def _ids_by_name(table: Headed, roles: dict[str, int]) -> dict[str, set[str]]:
    """For a table that gives an end both by its id and by its name."""
    ids: dict[str, set[str]] = {}
    for end in (end for end in ("head", "tail") if f"{end} name" in roles):
        for name, id in zip(table.values(roles[f"{end} name"]), table.values(roles[end]), strict=True):
            if name:
                ids.setdefault(name, set()).update(filter(None, [id]))
    return ids


def _name_of(end: str, row: Row, roles: dict[str, int]) -> str:
    return clean_cell(row.text(roles.get(f"{end} name")))


def _with_ids(written: list[str], row: Row, roles: dict[str, int], ids: dict[str, set[str]], source: str) -> list[str]:
    """An end that has only its name in this row is the entity that has that name in another."""
    texts = dict(zip(TRIPLE_COLUMNS, written, strict=True))
    for end in ("head", "tail"):
        if texts[end] and f"{end} name" in roles:
            continue
        name = texts[end] or _name_of(end, row, roles)
        if len(known := sorted(ids.get(name, ()))) > 1:
            raise InputError(f"{source}, {row.place}: {name!r} may be {known[0]} or {known[1]}; give the {end}'s id")
        texts[end] = known[0] if known else name
    return list(texts.values())


def _roles(table: Headed, options: GraphOptions) -> dict[str, int]:
    asked = {
        role: table.named_by(f"{role}_column", column) for role, column in options.named_columns(TRIPLE_COLUMNS).items()
    }
    found = _by_header(table) if table.header else {} if asked else _by_position(table)
    # A name beside an end that the user chose otherwise is another entity's.
    moved = {role for role, at in asked.items() if found.get(role) != at}
    found = {role: at for role, at in found.items() if role.split()[0] not in moved or role.endswith("type")}
    roles = found | asked
    left = [at for at in range(table.width) if at not in roles.values()]
    if len(missing := [role for role in TRIPLE_COLUMNS if role not in roles]) == len(left) == 1 and asked:
        roles[missing.pop()] = left[0]
    if missing:
        has = ", ".join(map(table.label, range(table.width)))
        raise InputError(
            f"{table.name}: no {missing[0]} column among ({has}); add one, or name it with --{missing[0]}_column"
            + _IF_PAIRS * (table.width == 2)
        )
    if len({roles[role] for role in TRIPLE_COLUMNS}) < len(TRIPLE_COLUMNS):
        raise InputError(f"{table.name}: {_FLAGS} must be three different columns")
    truth = table.find(TRUTH) if table.header else len(TRIPLE_COLUMNS)
    if truth not in roles.values() and _is_truth(table, truth):
        roles["truth"] = truth or 0
    return dict(sorted(roles.items(), key=lambda item: item[1]))


def _is_truth(table: Headed, position: int | None) -> bool:
    """Files for triple classification mark their made-up triples."""
    return set(map(str.lower, table.values(position))) <= _FALSE | _TRUE


def _by_header(table: Headed) -> dict[str, int]:
    candidates = [at for name in RELATIONS if (at := table.find([name])) is not None]
    # Gephi's "Type" says only whether edges are directed.
    telling = (at for at in candidates if not set(map(str.lower, table.values(at))) <= {"directed", "undirected"})
    roles = {"relation": next(telling, None)}
    for end, word in zip(("head", "tail"), ends_in(list(map(squeezed, table.header))) or (), strict=False):
        roles[end] = key = table.find(word + ending for ending in (*ID_ENDINGS, *END_ENDINGS))
        name = table.find(word + ending for ending in ("name", "label", *PLAIN_ENDINGS))
        roles[f"{end} name"] = None if name == key else name
        roles[f"{end} type"] = table.find(word + ending for ending in ("type", "kind", "category", "类型"))
    return {role: at for role, at in roles.items() if at is not None}


def _by_position(table: Headed) -> dict[str, int]:
    """Head, relation, tail, if the values bear that out."""
    first, step = table.rows[0], max(1, len(table.rows) // SAMPLE_ROWS)
    shown = f"{table.name}, {first.place}: ({', '.join(first.text(at)[:30] for at in range(first.width))})"
    if table.width - _is_truth(table, len(TRIPLE_COLUMNS)) != len(TRIPLE_COLUMNS):
        how = "; name what separates the cells with --delimiter" if table.width == 1 else ""
        how += _IF_PAIRS * (table.width == 2)
        raise InputError(
            f"{shown} is no known header and no triple{how}; give the columns' names or numbers as {_FLAGS}"
        )
    heads, relations, tails = (Counter(row.text(at) for row in table.rows[::step]) for at in range(3))
    are_entities = 10 * len(relations.keys() & {*heads, *tails}) > len(relations)
    if are_entities and len(relations) > 2 * min(len(heads), len(tails)):
        raise InputError(
            f"{shown}: the second column looks like entities, not relations; give the numbers for {_FLAGS}"
        )
    cells = {first.text(at) for at in range(3)}
    stands_alone = not any(row.text(at) in cells for row in table.rows[1:] for at in range(3))
    has_own_relation = not any(row.text(1) == first.text(1) for row in table.rows[1:])
    if (stands_alone and 2 * len(relations) < relations.total()) or (has_own_relation and may_be_header(table.rows, 3)):
        raise InputError(f"{shown} may be a header or a triple; give {_FLAGS}, as these names or as 1, 2 and 3")
    return {role: at for at, role in enumerate(TRIPLE_COLUMNS)}

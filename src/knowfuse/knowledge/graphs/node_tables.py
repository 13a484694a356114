"""Tables that go with triples: the entities' names, types, descriptions and aliases, and the relations' names.

Such a table is known by a column that holds what the triples use.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Set

from ...errors import InputError
from ..headed import Headed, clean_cell, squeezed
from ..table import Row, Table
from .column_names import NODE_COLUMNS, RELATION_IDS, RELATION_NAMES
from .options import GraphOptions
from .parts import GraphPart, Node

_KNOWN = {*RELATION_NAMES, *RELATION_IDS, *(name for names in NODE_COLUMNS.values() for name in names)}
_ROLES = tuple(NODE_COLUMNS)
# Not the one in "t(9;22)".
_BETWEEN_VALUES = re.compile(r"\||[;；](?![^(]{0,80}\))")


def with_node_header(table: Table, options: GraphOptions) -> Headed:
    asked = {squeezed(column) for column in options.named_columns(_ROLES).values() if not column.isdecimal()}
    headed = Headed.of(table, lambda cells: len(set(cells) & (_KNOWN | asked)) > 1)
    # A triple such as "Person, type, class" is no header: it has rows above it, or its relation recurs.
    is_data = any(row.width > 1 for row in headed.rows_above) or headed.values(1).count("".join(headed.header[1:2])) > 1
    return Headed.of(table, lambda cells: False) if is_data else headed


def names_nodes(table: Headed) -> bool:
    """Whether the table's header says that it is about entities."""
    return sum(table.find(names) is not None for names in NODE_COLUMNS.values()) > 1


def key_column(table: Headed, used: Set[str]) -> tuple[int, int]:
    """The column that holds the most of `used`, and how many."""
    counts = [len(used & set(table.values(at))) for at in range(table.width)] if table.rows else [0]
    return counts.index(max(counts)), max(counts)


def read_nodes(table: Headed, entities: Set[str], options: GraphOptions) -> GraphPart:
    roles = {role: table.named_by(f"{role}_column", column) for role, column in options.named_columns(_ROLES).items()}
    roles.setdefault("id", key_column(table, entities)[0])
    if not entities & set(table.values(roles["id"])):
        raise InputError(
            f"{table.name}: none of its ids is in the triples, which have {min(entities)!r}; "
            "name the column of ids with --id_column, or the right table with --nodes_file"
        )
    table.check_widths()
    found = (
        {role: table.find(NODE_COLUMNS[role]) for role in _ROLES[1:]} if table.header else _by_position(table, roles)
    )
    roles = {role: at for role, at in found.items() if at is not None and at not in roles.values()} | roles
    # Beside a column called "id", a name under an unknown header would leave the model to read ids.
    if "name" not in roles and table.find(NODE_COLUMNS["id"]) == roles["id"] and len(roles) < table.width:
        raise InputError(f"{table.name}: no name column among ({', '.join(table.header)}); give --name_column")

    nodes: dict[Node, str] = {}
    for row in table.rows:
        if (id := clean_cell(row.text(roles["id"]))) in entities or (id and options.is_about_entities):
            for node in nodes_in(row, id, roles):
                nodes.setdefault(node, f"{table.name}, {row.place}")
    check_one_name_each(nodes, "give each entity one name, or name another column with --id_column")
    details = {
        "role": "nodes",
        "rows": len(table.rows),
        **table.describe(dict(sorted(roles.items(), key=lambda x: x[1]))),
    }
    return GraphPart.of_rows(table.name, [], nodes, details=details)


def read_relations(table: Headed, relations: Set[str]) -> GraphPart:
    key, count = key_column(table, relations)
    if not count or table.width < 2:
        raise InputError(f"{table.name}: expected relations as the triples have them ({min(relations)!r}), and names")
    table.check_widths()
    by_header = (table.find([name]) for name in RELATION_NAMES)
    name = next((at for at in by_header if at not in (None, key)), 1 if key == 0 else 0)
    names = {id: text for id, text in zip(table.values(key), table.values(name), strict=True) if text}
    rows = zip(table.values(key), table.values(name), table.rows, strict=True)
    named = {Node(id, text): f"{table.name}, {row.place}" for id, text, row in rows}
    check_one_name_each(named, "name the table of relations with --relations_file")
    if all(text.isdecimal() for id, text in names.items() if id in relations):
        return GraphPart(table.name, details={"role": "not used"})
    details = {"role": "relations", "rows": len(table.rows), **table.describe({"id": key, "name": name or 0})}
    return GraphPart(table.name, relation_names=names, details=details)


def nodes_in(row: Row, id: str, roles: Mapping[str, int]) -> list[Node]:
    name, description = (clean_cell(row.text(roles.get(role))) or None for role in ("name", "description"))
    listed = (each.strip() for alias in values_in(row, roles.get("alias")) for each in (alias or "").split("、"))
    aliases = [Node(id, alias=alias) for alias in listed if alias]
    return [*(Node(id, name, kind, description) for kind in values_in(row, roles.get("type"))), *aliases]


def values_in(row: Row, position: int | None) -> list[str | None]:
    """At least one, which is None if the row gives none."""
    return [clean_cell(each) or None for item in row.items(position) for each in _BETWEEN_VALUES.split(item)] or [None]


def check_one_name_each(nodes: Mapping[Node, str], remedy: str) -> None:
    """`nodes` are keyed to their places."""
    names: dict[str, str] = {}
    for node, place in nodes.items():
        if node.name and names.setdefault(node.id, node.name) != node.name:
            raise InputError(f"{place}: {node.id!r} is named both {names[node.id]!r} and {node.name!r}; {remedy}")


def _by_position(table: Headed, taken: Mapping[str, int]) -> dict[str, int | None]:
    """A column with few values holds types, and the others a name and a description, unless the file's name tells."""
    is_described = re.search("desc|def|long|描述", table.name.lower())
    roles: dict[str, int | None] = {}
    for at in (at for at in range(table.width) if at not in taken.values()):
        values = table.values(at)
        # Such as the numbers that `entity2id.txt` gives to names.
        if sum(not value.isdecimal() for value in values) <= 1 < len(values) and len(set(values)) == len(values):
            continue
        if 2 * len(set(values)) <= len(values) or (table.width == 2 and re.search("type|类型", table.name.lower())):
            roles.setdefault("type", at)
        else:
            roles.setdefault("description" if "name" in roles or (table.width == 2 and is_described) else "name", at)
    return roles

"""Knowledge that is no graph: a table with a row for each entity, or a lexicon."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import fields
from itertools import takewhile
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..first_rows import doubt_about, may_be_header
from ..graphs.column_names import NODE_COLUMNS
from ..graphs.files import Source
from ..graphs.node_tables import check_one_name_each, nodes_in, with_node_header
from ..graphs.options import GraphOptions
from ..graphs.parts import TRIPLE_COLUMNS, GraphPart, Node
from ..graphs.roles import holds_triples
from ..headed import Headed, clean_cell, squeezed
from ..lexicon import Lexicon
from ..options import FileOptions
from ..readers import FORMATS, format_of, is_path
from ..records import GLOSSARY_CATEGORY, Attribute, label_of, only_ids
from ..skips import Skips
from ..table import Table

_TABLES = FORMATS.keys() - {"obo", "wordnet"}
_ONLY_FOR_GRAPHS = ("triples_file", "nodes_file", "relations_file", "relation_name")
# A table with such a column has a row for each fact or example, and not for each entity.
_OF_A_LEXICON = ("text", "value", "sense", "sentence")
_ALIAS_CATEGORIES = NODE_COLUMNS["alias"]


def entity_lists_in(sources: Sequence[Any], options: GraphOptions) -> list[GraphPart]:
    """Empty for sources that are to be read as a graph."""
    if options.named_columns(TRIPLE_COLUMNS) or any(getattr(options, name) for name in _ONLY_FOR_GRAPHS):
        return []
    sources = [Path(source).expanduser() if is_path(source) else source for source in sources]
    tables = list(takewhile(bool, (_table_without_triples(source, options) for source in sources)))
    if len(tables) < len(sources):
        return []
    ids = Ids()
    return [_entity_list(source, table, ids, options) for source, table in zip(sources, tables, strict=True)]


def _table_without_triples(source: Any, options: GraphOptions) -> Any:
    if isinstance(source, Path) and (source.is_dir() or format_of(source, options) not in _TABLES):
        return None
    table = Source(source).read(options)
    return table if isinstance(table, Table) and holds_triples(table, options) is False else None


def _entity_list(source: Any, table: Table, ids: Ids, options: GraphOptions) -> GraphPart:
    if all(row.width == 1 for row in table.rows):
        return _entity_rows(_one_column(table, options), {"name": 0}, ids)
    headed = with_node_header(table, options)
    asked = {role: headed.named_by(f"{role}_column", at) for role, at in options.named_columns(NODE_COLUMNS).items()}
    found = {role: headed.find(names) for role, names in NODE_COLUMNS.items()}
    roles = {role: at for role, at in found.items() if at is not None and at not in asked.values()} | asked
    if "name" in roles and (asked or headed.find(_OF_A_LEXICON) is None):
        return _entity_rows(headed, roles, ids)
    about_the_file = {each.name: getattr(options, each.name) for each in fields(FileOptions)}
    return lexicon_as_part(Lexicon.load(source, **about_the_file), ids)


def _one_column(table: Table, options: GraphOptions) -> Headed:
    first, headers = table.rows[0].text(0), {*NODE_COLUMNS["name"], "names", squeezed(options.name_column or "name")}
    has_header = table.has_header or squeezed(first) in headers
    if not has_header and not options.name_column and may_be_header(table.rows, 1):
        raise doubt_about(table.name, table.rows[0], "give --name_column, as that header or, if it is a row, as 1")
    return Headed(table.name, [first] * has_header, table.rows[has_header:], [])


def lexicon_as_part(lexicon: Lexicon, ids: Ids) -> GraphPart:
    """A sense is an entity. An attribute is a description, an alias, or else a triple."""
    nodes, triples = [], []
    known = only_ids(lexicon.records)
    for number, record in enumerate(lexicon.records, 1):
        if not isinstance(record, Attribute):
            nodes.append(Node(ids[record.word, record.sense], record.word, description=record.sense))
            continue
        id = ids.given(record.entity, record.id) if record.id else ""
        if label_of(record.category) in (GLOSSARY_CATEGORY, *NODE_COLUMNS["description"]):
            nodes.append(Node(id or ids[record.entity, record.text], record.entity, description=record.text))
        elif label_of(record.category) in _ALIAS_CATEGORIES:
            nodes.append(Node(id or record.entity, record.entity, alias=record.text))
        else:
            tail = ids.given(record.text, known[record.text]) if record.text in known else record.text
            triples.append((id or record.entity, record.category, tail, f"record {number}"))
            if id:
                nodes.append(Node(id, record.entity))
    name = ", ".join(str(source["name"]) for source in lexicon.sources)
    # Its rows were counted as they were read, and one may give several triples.
    rows = lexicon.used - len(triples)
    details = {**lexicon.sources[0], "name": name, "role": "lexicon"}
    return GraphPart.of_rows(name, triples, nodes, rows_about_nodes=rows, skips=lexicon.skips, details=details)


def _entity_rows(table: Headed, roles: dict[str, int], ids: Ids) -> GraphPart:
    table.check_widths()
    nodes, skips = dict[Node, str](), Skips()
    for row in table.rows:
        id, name, description = (clean_cell(row.text(roles.get(role))) for role in ("id", "name", "description"))
        place = f"{table.name}, {row.place}"
        if not name:
            skips.add("empty name", place)
        elif name.startswith("```"):
            skips.add("code fence", place)
        elif [name, description] == [table.label(roles["name"]), table.label(roles.get("description", 0))]:
            skips.add("repeated header", place)
        else:
            nodes |= dict.fromkeys(nodes_in(row, id or ids[name, description], roles), place)
    if not nodes:
        raise InputError(f"{table.name}: no usable rows ({str(skips) or 'there are none'})")
    check_one_name_each(nodes, "give each entity one name, or name another column with --id_column")
    used, details = len(table.rows) - skips.counts.total(), {"role": "entities", **table.describe(roles)}
    return GraphPart.of_rows(table.name, [], nodes, rows_about_nodes=used, skips=skips, details=details)


class Ids(dict[tuple[str, str], str]):
    """For a name and a description: the name, which is numbered from its second meaning on."""

    def __init__(self) -> None:
        self.meanings = Counter[str]()
        self.names: dict[str, str] = {}

    def given(self, name: str, id: str) -> str:
        """The source's own id, unless an entity of another name has it already."""
        return id if self.names.setdefault(id, name) == name else f"{id} ({name})"

    def __missing__(self, key: tuple[str, str]) -> str:
        self.meanings[name := key[0]] += 1
        return self.setdefault(key, name if self.meanings[name] == 1 else f"{name} #{self.meanings[name]}")

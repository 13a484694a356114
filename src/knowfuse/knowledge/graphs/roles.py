"""Whether a table holds triples, or is about the nodes or the relations of other tables' triples."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ...errors import InputError
from ..split_names import split_in
from ..table import Table
from .node_tables import key_column, names_nodes, with_node_header
from .options import GraphOptions
from .parts import TRIPLE_COLUMNS, GraphPart
from .triple_tables import names_triples, with_triple_header

_NODES_NAME = re.compile("node|entit|concept|节点|实体")
_RELATIONS_NAME = re.compile("rel|metaedge|predicate|关系")
MOST = 0.5


@dataclass
class Used:
    """The entities and relations of some triples, as their files spell them."""

    entities: set[str]
    relations: set[str]

    @classmethod
    def by(cls, parts: Iterable[GraphPart]) -> Used:
        used = cls(set(), set())
        for part in parts:
            for column in TRIPLE_COLUMNS:
                (used.relations if column == "relation" else used.entities).update(
                    part.triples[column].unique().to_pylist()
                )
        return used


def is_named_as_companion(name: str) -> bool:
    return bool(_NODES_NAME.search(name.lower()) or _RELATIONS_NAME.search(name.lower()))


def holds_triples(table: Table, options: GraphOptions) -> bool | None:
    """None where that depends on the other files: three columns, of which the second may be names."""
    triples = with_triple_header(table, options)
    if triples.header or with_node_header(table, options).header:
        return names_triples(triples, options)
    if triples.width < len(TRIPLE_COLUMNS):
        return False
    is_numbered = any(column.isdecimal() for column in options.named_columns(TRIPLE_COLUMNS).values())
    if split_in(table.name):
        return True
    if len(set(triples.values(0))) < len(triples.rows):
        return triples.width == len(TRIPLE_COLUMNS) or is_numbered or not is_named_as_companion(table.name)
    return None if triples.width == len(TRIPLE_COLUMNS) or is_numbered else False


def describes(table: Table, used: Used, options: GraphOptions) -> bool:
    """For a table that may hold triples, and has each first cell once: whether it is about the others' instead."""
    headless = with_triple_header(table, options)
    keys, seconds, thirds = (set(headless.values(at)) for at in range(3))
    is_about_relations = len(keys & used.relations) > MOST * len(used.relations) > 0
    if is_about_relations or seconds & used.relations or not keys & used.entities or thirds & used.entities:
        return is_about_relations
    if len(seconds) > MOST * len(keys):
        return len(keys & used.entities) > MOST * len(used.entities) or is_named_as_companion(table.name)
    if _NODES_NAME.search(table.name.lower()):
        raise InputError(
            f"{table.name} may hold triples or describe nodes; name it with --triples_file or --nodes_file"
        )
    return False


def companion_role(table: Table, used: Used, is_found: bool, options: GraphOptions) -> str:
    """ "nodes", "relations", or empty for a table that only happens to be in the folder."""
    headed, name = with_node_header(table, options), table.name.lower()
    of_entities, of_relations = (key_column(headed, each)[1] / len(each) for each in (used.entities, used.relations))
    if of_relations and not _NODES_NAME.search(name) and (of_relations > of_entities or _RELATIONS_NAME.search(name)):
        return "relations"
    if of_entities > MOST or not is_found:
        return "nodes"
    if of_entities:
        return "nodes" if _NODES_NAME.search(name) or names_nodes(headed) else ""
    # One that matches nothing is an error if it is surely meant for nodes, since ids would be trained as names.
    return "nodes" if names_nodes(headed) and _NODES_NAME.search(name) else ""

"""What a reader hands to a graph."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from ..skips import Skips


class Node(NamedTuple):
    """What is known of an entity. One with several types or aliases has several of these."""

    id: str
    name: str | None = None
    type: str | None = None
    description: str | None = None
    alias: str | None = None


class SemanticNetwork(NamedTuple):
    """For each type, the relations that it can be the head of, and its parent if it has one."""

    relations: Mapping[str, frozenset[str]]
    parents: Mapping[str, str]


@dataclass
class TypeSystem:
    """What a source says about its types: their groups, their other names (UMLS's T047), and their network."""

    groups: dict[str, str] = field(default_factory=dict)
    codes: dict[str, str] = field(default_factory=dict)
    network: SemanticNetwork | None = None


def text_table(columns: Iterable[str], rows: Iterable[tuple[Any, ...]] = ()) -> pa.Table:
    rows = list(rows)
    return pa.table({name: pa.array([row[at] for row in rows], pa.string()) for at, name in enumerate(columns)})


TRIPLE_COLUMNS = ("head", "relation", "tail")


@dataclass
class GraphPart:
    """One source's share of a graph.

    Attributes:
        triples: `TRIPLE_COLUMNS`, as text or as dictionaries of text.
        place_of: Where in the source a row of `triples` stands.
        nodes: The fields of `Node`.
        default_names: For entities that no part names.
        alias_ids: Entities that stand for one alias of another entity, so that a triple can be about that word.
        if_unnamed: Why a triple is skipped if no part names its entities. Empty if ids may serve as names.
        rows_about_nodes: Rows that were used for a name, a type or a description, in a file that mixes them in.
        set_aside_as: "dev" or "test" for triples that must not be trained on.
    """

    name: str
    triples: pa.Table = field(default_factory=lambda: text_table(TRIPLE_COLUMNS))
    place_of: Callable[[int], str] = str
    nodes: pa.Table = field(default_factory=lambda: text_table(Node._fields))
    default_names: dict[str, str] = field(default_factory=dict)
    alias_ids: list[str] = field(default_factory=list)
    relation_names: dict[str, str] = field(default_factory=dict)
    types: TypeSystem | None = None
    if_unnamed: str = ""
    rows_about_nodes: int = 0
    set_aside_as: str = ""
    skips: Skips = field(default_factory=Skips)
    details: dict[str, Any] = field(default_factory=dict)

    def set_aside(self, split: str) -> None:
        if split:
            self.set_aside_as = self.details["role"] = split

    @classmethod
    def of_rows(
        cls, name: str, triples: list[tuple[str, str, str, str]], nodes: Iterable[Node], **others: Any
    ) -> GraphPart:
        """`triples` are (head, relation, tail, place)."""
        places = [triple[3] for triple in triples]
        tables = text_table(TRIPLE_COLUMNS, triples), text_table(Node._fields, nodes)
        return cls(name, tables[0], lambda row: f"{name}, {places[row]}", tables[1], **others)

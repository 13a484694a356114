"""Knowledge together with its entities' vectors, so that a control mixes up both."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, fields, replace
from random import Random
from typing import Any

import numpy as np

from ...errors import InputError
from ...knowledge.entities import KnowledgeBase
from ...knowledge.graphs import Graph, GraphOptions
from ...knowledge.shuffling import choose, donors
from ...settings import setting
from ...vectors.table import ENTITY, MISSING, Vectors


@dataclass
class VectorOptions(GraphOptions):
    __doc__ = GraphOptions.__doc__

    vectors_file: str | None = setting(
        None, "Entities' vectors, as from `knowfuse vectors`. Default: the backbone encodes names and descriptions."
    )


@dataclass(repr=False, eq=False)
class KnowledgeWithVectors(KnowledgeBase):
    """
    Attributes:
        vector_rows: Each entity's row in `vectors`, or `MISSING`.
        stand_ins: In a control, the entity whose vector and mentions each one gets.
    """

    vectors: Vectors | None = None
    vector_rows: Any = None
    stand_ins: Any = None

    @classmethod
    def load(cls, *sources: Any, vectors_file: Any = None, **options: Any) -> KnowledgeWithVectors:
        return cls.of(KnowledgeBase.load(*sources, **options), vectors_file)

    @classmethod
    def of(cls, knowledge: Any, vectors: Any = None) -> KnowledgeWithVectors:
        """`vectors` are anything that `Vectors.load` takes."""
        if isinstance(knowledge, cls) and vectors is None:
            return knowledge
        graph = KnowledgeBase.of(knowledge)
        own = cls(**{each.name: getattr(graph, each.name) for each in fields(Graph)})
        own.stand_ins = np.arange(len(graph.entities))
        if vectors is not None:
            own.vectors = Vectors.load(vectors)
            own.vector_rows = _rows_in(own.vectors, graph)
        return own

    def shuffled(self, fraction: float, seed: int) -> Graph:
        count = len(self.entities)
        stand_ins = np.array(donors([0] * count, choose(count, fraction, Random(seed + 1))))
        mixed: Any = super().shuffled(fraction, seed)
        return replace(mixed, stand_ins=stand_ins)

    def digest(self) -> str:
        own = self.vectors.digest() if self.vectors else ""
        return hashlib.sha256(f"{super().digest()}{own}".encode() + self.stand_ins.tobytes()).hexdigest()


def _rows_in(vectors: Vectors, graph: Graph) -> np.ndarray:
    """By id, as `knowfuse vectors` writes them, and else by name."""
    ids, names = (graph.entities[column].to_pylist() for column in ("id", "name"))
    rows = np.full(len(ids), MISSING)
    for prefix, keys in ((ENTITY, ids), ("", ids), (ENTITY, names), ("", names)):
        lacking = np.flatnonzero(rows == MISSING)
        rows[lacking] = vectors.rows_of(prefix + keys[at] for at in lacking)
    if (found := int((rows != MISSING).sum())) < min(2, len(ids)):
        raise InputError(
            f"{vectors.name}: has a vector for {found} of the {len(ids):,} entities. It has keys such as "
            f"{vectors.keys[0]!r}, and {ENTITY + ids[0]!r} or {names[0]!r} would match"
        )
    return rows

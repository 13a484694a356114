"""A knowledge graph, read and checked."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from random import Random
from typing import Any, ClassVar, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..hub_data import fetch
from ..shuffling import choose, donors
from ..skips import Skips
from .options import GraphOptions
from .parts import TypeSystem

HEAD, RELATION, TAIL = range(3)
_Kind = TypeVar("_Kind", bound="Graph")


@dataclass(repr=False, eq=False)
class Graph:
    """Triples of numbers, which stand for entities and relations. The order of the files' rows leaves no trace.

    Attributes:
        entities: `id`, `name` and `description`, ordered by id.
        relations: Each relation in words.
        triples: `(n, 3)`: head, relation and tail, sorted and distinct.
        set_aside: The triples of `dev` and `test` files, none of which is in `triples`.
        types: Each type's name.
        entity_types: `(n, 2)`: an entity and one of its types.
        aliases: `entity` and one `alias` of it, sorted.
        alias_entities: Those that stand for one alias of another entity. A mention of the word means that other one.

    Example:
        >>> graph = Graph.load([{"head": "aspirin", "relation": "treats", "tail": "headache"}])
        >>> graph.in_words(graph.triples)
        [('aspirin', 'treats', 'headache')]
    """

    options_class: ClassVar[type[GraphOptions]] = GraphOptions

    entities: pa.Table
    relations: list[str]
    triples: np.ndarray
    set_aside: dict[str, np.ndarray]
    types: list[str]
    entity_types: np.ndarray
    aliases: pa.Table
    type_system: TypeSystem
    used: int
    skips: Skips
    sources: list[dict[str, Any]]
    datasets: list[dict[str, Any]] = field(default_factory=list)
    alias_entities: frozenset[int] = frozenset()

    @classmethod
    def load(cls: type[_Kind], *sources: Any, **options: Any) -> _Kind:
        """Read files, folders, Hub ids or tables in memory as one. `options` are the fields of `GraphOptions`."""
        # Imported here since they build on this module.
        from ..readers import is_path

        settings = cls.options_class(**options)
        if len(sources) == 1 and isinstance(sources[0], list | tuple) and all(map(is_path, sources[0])):
            sources = tuple(sources[0])
        fetched = fetch(sources, settings.dataset_config, whole_folder=True)
        return cls(**vars(replace(cls._read(fetched.sources, settings), datasets=fetched.datasets)))

    @staticmethod
    def _read(sources: Sequence[Any], options: GraphOptions) -> Graph:
        from .assembly import assemble
        from .sources import read_parts

        return assemble(read_parts(sources, options), options.is_about_entities)

    def __len__(self) -> int:
        return len(self.triples)

    def __repr__(self) -> str:
        return f"Graph({len(self):,} triples, {len(self.entities):,} entities, {len(self.relations):,} relations)"

    def names(self, entities: np.ndarray, described: bool = False) -> list[str]:
        """With `described`, an entity's description follows its name."""
        rows = self.entities.take(entities)
        if described:
            return pc.binary_join_element_wise(
                rows["name"], rows["description"], ", ", null_handling="skip"
            ).to_pylist()
        return rows["name"].to_pylist()

    def all_names(self) -> list[str]:
        return self.entities["name"].to_pylist()

    def in_words(self, triples: np.ndarray) -> list[tuple[str, str, str]]:
        relations = [self.relations[at] for at in triples[:, RELATION]]
        return list(zip(self.names(triples[:, HEAD]), relations, self.names(triples[:, TAIL]), strict=True))

    def shuffled(self, fraction: float, seed: int) -> Graph:
        """A copy in which this share of the triples have traded tails, within their relation. None are set aside."""
        triples = self.triples.copy()
        sources = donors(triples[:, RELATION].tolist(), choose(len(triples), fraction, Random(seed)))
        triples[:, TAIL] = triples[sources, TAIL]
        return replace(self, triples=np.unique(triples, axis=0), set_aside={})

    def digest(self) -> str:
        """The same for two graphs with the same triples, names, descriptions, types and aliases."""
        words = [self.relations, self.types, asdict(self.type_system)]
        digest = hashlib.sha256(json.dumps(words, sort_keys=True, default=sorted).encode())
        for numbers in (self.triples, *self.set_aside.values(), self.entity_types):
            digest.update(numbers.tobytes())
        for batch in (batch for table in (self.entities, self.aliases) for batch in table.to_batches(100_000)):
            digest.update(repr(batch.to_pydict()).encode())
        return digest.hexdigest()

    def summary(self) -> dict[str, Any]:
        """The `knowledge` object of a report. `read`, `used` and `skipped` count the rows of triples."""
        return {
            **self.skips.summary(self.used),
            "shape": "graph",
            "triples": len(self),
            "entities": len(self.entities),
            "relations": len(self.relations),
            "types": len(self.types),
            "set_aside": {name: len(triples) for name, triples in self.set_aside.items()},
            "sources": self.sources,
        }

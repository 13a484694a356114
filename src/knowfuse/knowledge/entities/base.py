from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..graphs import Graph, GraphOptions
from ..graphs.assembly import assemble
from ..lexicon import Lexicon
from ..shuffling import choose, donors
from .lists import Ids, entity_lists_in, lexicon_as_part


class EntityOptions(GraphOptions):
    __doc__ = GraphOptions.__doc__
    is_about_entities = True


class KnowledgeBase(Graph):
    """A `Graph` that is asked about its entities too. A glossary or a list of entities is one with no triples.

    Example:
        >>> KnowledgeBase.load([{"term": "apnea", "definition": "a pause in breathing"}]).description(0)
        'a pause in breathing'
    """

    options_class = EntityOptions

    @classmethod
    def of(cls, knowledge: Any) -> KnowledgeBase:
        """From a `Graph`, a `Lexicon`, or anything that `load` takes."""
        if isinstance(knowledge, Lexicon):
            knowledge = replace(assemble([lexicon_as_part(knowledge, Ids())], True), datasets=knowledge.datasets)
        graph = knowledge if isinstance(knowledge, Graph) else cls.load(knowledge)
        return graph if isinstance(graph, cls) else cls(**vars(graph))

    @staticmethod
    def _read(sources: Sequence[Any], options: GraphOptions) -> Graph:
        # A source may be read twice: as a list of entities, and then as a graph.
        sources = [list(source) if isinstance(source, Iterator) else source for source in sources]
        lists = entity_lists_in(sources, options)
        return assemble(lists, True) if lists else Graph._read(sources, options)

    def name(self, entity: int) -> str:
        return self.entities["name"][entity].as_py()

    def description(self, entity: int) -> str | None:
        return self.entities["description"][entity].as_py()

    def described_name(self, entity: int) -> str:
        return ", ".join(filter(None, [self.name(entity), self.description(entity)]))

    def names_of(self, entity: int) -> list[str]:
        """Its name, and then its aliases."""
        own = slice(*self._with_aliases.searchsorted([entity, entity + 1]))
        return [self.name(entity), *self.aliases["alias"][own].to_pylist()]

    def types_of(self, entity: int) -> list[int]:
        return self.entity_types[slice(*self._with_types.searchsorted([entity, entity + 1])), 1].tolist()

    def all_names(self) -> list[str]:
        """With the aliases. `name_owners` has whose each is."""
        return [*super().all_names(), *self.aliases["alias"].to_pylist()]

    def name_owners(self) -> np.ndarray:
        return np.concatenate([np.arange(len(self.entities)), self._with_aliases])

    @cached_property
    def is_described(self) -> np.ndarray:
        return self.entities["description"].is_valid().to_numpy()

    @cached_property
    def is_typed(self) -> np.ndarray:
        return np.bincount(self._with_types, minlength=len(self.entities)) > 0

    @cached_property
    def _with_aliases(self) -> np.ndarray:
        return self.aliases["entity"].to_numpy().astype(np.int64)

    @cached_property
    def _with_types(self) -> np.ndarray:
        return self.entity_types[:, 0].astype(np.int64)

    def shuffled(self, fraction: float, seed: int) -> Graph:
        """The triples trade their tails, and the entities also their descriptions, their types and their aliases."""
        random = Random(seed)

        def traded(kinds: Sequence[Any]) -> np.ndarray:
            return np.array(donors(kinds, choose(len(kinds), fraction, random)), np.int64)

        def column(table: pa.Table, name: str) -> pa.Table:
            values = table[name].take(traded(table[name].is_valid().to_pylist()))
            return table.set_column(table.column_names.index(name), name, values)

        types = np.stack([self._with_types, self.entity_types[traded([0] * len(self.entity_types)), 1]], 1)
        return replace(
            super().shuffled(fraction, seed),
            set_aside=self.set_aside,
            entities=column(self.entities, "description"),
            aliases=column(self.aliases, "alias"),
            entity_types=np.unique(types, axis=0),
        )

    def summary(self) -> dict[str, Any]:
        described = pc.count(self.entities["description"]).as_py()
        with_commas = pc.sum(pc.match_substring_regex(self.aliases["alias"], ", |，"), min_count=0).as_py()
        return {
            **super().summary(),
            "descriptions": described,
            "aliases": len(self.aliases),
            "aliases_with_commas": with_commas,
        }

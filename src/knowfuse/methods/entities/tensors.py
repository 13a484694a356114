"""From knowledge in words to the tables of `modeling/entity_store.py`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from ...knowledge.graphs.graph import HEAD, RELATION, TAIL
from ...knowledge.records import label_of
from ...modeling.entity_store import NONE
from ...modeling.modeling_entities import MECHANISMS
from ..objectives.spelling import Speller
from .carried import Carried
from .config import DESCRIPTION, TYPES

# Where each list starts, and all their items.
Lists = tuple[Any, Any]


def tables_read_by(config: Any) -> set[str]:
    return {table for name in config.mechanisms for table in MECHANISMS[name].tables_for(config)}


def store_tensors(
    config: Any, carried: Carried, tokenizer: Any, encoded: Mapping[str, torch.Tensor]
) -> dict[str, torch.Tensor]:
    """Those that the config's mechanisms read. `encoded` has the tables of vectors, and `mention_entities`."""
    builder, tensors = _Builder(config, carried, tokenizer, encoded), {}
    for name in sorted(tables_read_by(config)):
        table = encoded[name] if name in encoded else getattr(builder, name)
        if isinstance(table, tuple):
            tensors[f"{name}_starts"] = torch.as_tensor(table[0], dtype=torch.long)
            name, table = f"{name}_items", torch.as_tensor(table[1], dtype=torch.long)
        last_row = (0, 0) * (table.dim() - 1) + (0, 1)
        tensors[name] = functional.pad(table, last_row, value=0 if table.is_floating_point() else NONE)
    return tensors


class _Builder:
    """A property for each table."""

    def __init__(self, config: Any, carried: Carried, tokenizer: Any, encoded: Mapping[str, torch.Tensor]) -> None:
        self.config, self.carried, self.encoded = config, carried, encoded
        self.spell, self.count = Speller(tokenizer, config.max_entity_length), len(carried.ids)
        self.candidates, self.facts = tuple(tokenizer.tables.get("candidates", ())), torch.as_tensor(carried.facts)

    @property
    def name_tokens(self) -> Lists:
        return self._spelled(self.carried.names)

    @property
    def description_tokens(self) -> Lists:
        return self._spelled(self.carried.descriptions)

    @property
    def relation_tokens(self) -> Lists:
        return self._spelled(self.carried.relations)

    @property
    def mentions(self) -> Lists:
        return _by_owner(self.encoded["mention_entities"].numpy(), self.count)

    @cached_property
    def key_facts(self) -> Lists:
        keys, of_fact = self._keys
        return _by_owner(of_fact, len(keys))

    @property
    def keys(self) -> Lists:
        return _by_owner(self._keys[0] // len(self.carried.relations), self.count)

    @property
    def first_facts(self) -> Lists:
        return self._in_turns(np.arange(len(self.carried.facts)))

    @cached_property
    def tag_facts(self) -> Lists:
        named = set(map(label_of, set(self.config.tags) - {TYPES, DESCRIPTION}))
        relations = [at for at, relation in enumerate(self.carried.relations) if label_of(relation) in named]
        return self._in_turns(np.flatnonzero(np.isin(self.carried.facts[:, RELATION], relations)))

    @property
    def tags(self) -> Lists:
        return self._tags[0]

    @property
    def tag_tokens(self) -> Lists:
        return self._spelled(self._tags[1])

    @cached_property
    def _tags(self) -> tuple[Lists, list[str]]:
        carried, (starts, facts), numbers = self.carried, self.tag_facts, dict[str, int]()

        def texts_of(entity: int) -> Iterable[str | None]:
            yield from carried.types.get(entity, ()) if TYPES in self.config.tags else ()
            yield carried.descriptions[entity] if DESCRIPTION in self.config.tags else None
            yield from (carried.names[at] for at in carried.facts[facts[starts[entity] : starts[entity + 1]], TAIL])

        tags = [[numbers.setdefault(text, len(numbers)) for text in texts_of(at) if text] for at in range(self.count)]
        return _end_to_end(tags), list(numbers)

    @cached_property
    def _keys(self) -> tuple[np.ndarray, np.ndarray]:
        """Each head and relation as one number, and each fact's place among those."""
        facts = self.carried.facts
        return np.unique(facts[:, HEAD] * len(self.carried.relations) + facts[:, RELATION], return_inverse=True)

    def _in_turns(self, facts: np.ndarray) -> Lists:
        """Each entity's first `max_facts`. Its relations take turns, so that none with thousands hides another."""
        turns = _ranks(self.key_facts)[facts]
        facts = facts[np.argsort(turns, kind="stable")]
        heads = self.carried.facts[facts, HEAD]
        is_kept = _ranks(_by_owner(heads, self.count)) < self.config.max_facts
        starts, order = _by_owner(heads[is_kept], self.count)
        return starts, facts[is_kept][order]

    def _spelled(self, texts: Iterable[str | None]) -> Lists:
        return _end_to_end([self.spell(text) if text else [] for text in texts])


def _by_owner(owners: np.ndarray, count: int) -> Lists:
    """For each of `count` owners, its places in `owners`."""
    return np.r_[0, np.bincount(owners, minlength=count).cumsum()], owners.argsort(kind="stable")


def _ranks(lists: Lists) -> np.ndarray:
    """Each item's place in its list, for lists that hold each number once."""
    starts, items = lists
    ranks = np.empty_like(items)
    ranks[items] = np.arange(len(items)) - np.repeat(starts[:-1], np.diff(starts))
    return ranks


def _end_to_end(lists: Sequence[Sequence[int]]) -> Lists:
    return np.cumsum([0, *map(len, lists)]), np.fromiter(chain.from_iterable(lists), np.int64)

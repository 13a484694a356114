"""Looking triples up."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..graphs.graph import HEAD, RELATION, TAIL


class Facts:
    """Some of a graph's triples, by their head and by their two ends."""

    def __init__(self, triples: np.ndarray, num_entities: int) -> None:
        keys = triples[:, HEAD].astype(np.int64) * num_entities + triples[:, TAIL]
        order = keys.argsort(kind="stable")
        self.triples, self._keys, self._span = triples[order], keys[order], num_entities

    def about(self, head: int) -> np.ndarray:
        return self.triples[slice(*self._keys.searchsorted([head * self._span, (head + 1) * self._span]))]

    def between(self, heads: Sequence[int], tails: Sequence[int]) -> np.ndarray:
        """The triples from any of `heads` to any of `tails`."""
        keys = np.add.outer(np.array(heads, np.int64) * self._span, np.array(tails, np.int64)).ravel()
        starts, ends = self._keys.searchsorted(keys), self._keys.searchsorted(keys + 1)
        return self.triples[[at for found in np.flatnonzero(starts < ends) for at in range(starts[found], ends[found])]]

    def of_relation(self, relation: int) -> np.ndarray:
        """Their places in `triples`."""
        return self._by_relation[relation] if relation < len(self._by_relation) else self._keys[:0]

    @cached_property
    def _by_relation(self) -> list[np.ndarray]:
        relations = self.triples[:, RELATION]
        return np.split(relations.argsort(kind="stable"), np.bincount(relations).cumsum())

"""A model reads names, so to it a triple is as good as its inverse, and as one between namesakes."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..graphs.graph import HEAD, TAIL, Graph
from .mentions import fold


class NamePairs:
    """The pairs of names that some triples link, in no direction."""

    def __init__(self, graph: Graph, triples: np.ndarray) -> None:
        coded = pa.array(map(fold, graph.entities["name"].to_pylist()), pa.string()).dictionary_encode()
        self._names, self._name_of = coded.dictionary, coded.indices.to_numpy().astype(np.int64)
        # The last key is no pair's, and gives every search a place to end at.
        keys = self._key(self._name_of[triples[:, HEAD]], self._name_of[triples[:, TAIL]])
        self._keys = np.append(np.sort(keys), len(self._names) ** 2)

    def links(self, first: Any, second: Any) -> Any:
        """For two entities, or two arrays of them."""
        return self._has(self._name_of[first], self._name_of[second])

    def links_to_names(self, entities: np.ndarray, names: list[str]) -> np.ndarray:
        numbers = pc.index_in(pa.array(map(fold, names), pa.string()), self._names).fill_null(-1).to_numpy()
        return (numbers >= 0) & self._has(self._name_of[entities], numbers)

    def _has(self, first: Any, second: Any) -> Any:
        keys = self._key(first, second)
        return self._keys[self._keys.searchsorted(keys)] == keys

    def _key(self, first: Any, second: Any) -> Any:
        return np.minimum(first, second) * len(self._names) + np.maximum(first, second)

"""Which triples are held out for the probe."""

from __future__ import annotations

import numpy as np
import pyarrow.compute as pc

from ..graphs.graph import HEAD, TAIL, Graph


def hold_out(graph: Graph, triples: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A mask of about `count` triples.

    All triples between two names go together, so that neither an inverse nor a namesake gives an answer away.
    """
    if not count:
        return np.zeros(len(triples), bool)
    names = pc.utf8_lower(graph.entities["name"]).combine_chunks().dictionary_encode()
    random = np.random.default_rng(seed)
    lots = random.integers(2**64, size=len(names.dictionary), dtype=np.uint64)[names.indices.to_numpy()]
    draws = lots[triples[:, HEAD]] + lots[triples[:, TAIL]]
    # Mixed, or the pairs with the lowest sums would follow a pattern.
    draws = (draws ^ (draws >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return draws < np.partition(draws, count)[count]

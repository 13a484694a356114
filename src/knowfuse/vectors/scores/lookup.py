"""Ranking the ends of triples by what the trained triples state."""

from __future__ import annotations

import numpy as np

from ...knowledge.entities import Facts
from ...knowledge.graphs.graph import RELATION, TAIL


def ranks_by_lookup(asked: np.ndarray, trained: np.ndarray, known: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """`(n, 2)`: the filtered ranks of heads and tails, if the entities that make a trained triple's inverse come first.

    Any other follows them, at its rank in `otherwise`. `known` are all true triples.
    """
    size = int(known.max()) + 1
    ranks = otherwise.astype(float)
    for column, way in enumerate((-1, 1)):
        inverses, true = Facts(trained[:, ::-way], size), Facts(known[:, ::way], size)
        for row, (given, relation, right) in enumerate(asked[:, ::way].tolist()):
            offered = _ends(inverses, given, relation)
            wrong = len(np.setdiff1d(offered, _ends(true, given, relation)))
            ranks[row, column] = 1 + wrong / 2 if right in offered else wrong + ranks[row, column]
    return ranks


def _ends(facts: Facts, given: int, relation: int) -> np.ndarray:
    own = facts.about(given)
    return own[own[:, RELATION] == relation, TAIL]

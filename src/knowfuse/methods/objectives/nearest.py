"""Answering a question as the most similar trained ones are answered, which takes an embedder and no training."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

NEIGHBOURS = (1, 15)


def best_of(ways: Iterable[Sequence[float] | np.ndarray]) -> np.ndarray:
    """Of each way's hits, those with the highest mean."""
    return max((np.asarray(hits, float) for hits in ways), key=np.mean)


def vote_hits(similarities: np.ndarray, asked: Sequence[Sequence[int]], trained: Sequence[Sequence[int]]) -> np.ndarray:
    """Whether the nearest trained example, or a vote of the nearest, gives a right class: whichever does better.

    `similarities` is `(questions, trained)`. `asked` and `trained` are the right classes of each.
    """
    orders = np.argsort(-similarities, axis=1, kind="stable")

    def is_right(order: np.ndarray, right: Sequence[int]) -> bool:
        votes = Counter(each for at in order for each in trained[at])
        return any(each in right for each, _ in votes.most_common(1))

    return best_of(list(map(is_right, orders[:, :count], asked)) for count in NEIGHBOURS)


def token_hits(
    similarities: np.ndarray, asked: Sequence[Sequence[int]], offered: Sequence[Sequence[int]]
) -> np.ndarray:
    """The share of each question's tokens that the most similar answer has right, among those with as many."""
    lengths = np.array(list(map(len, offered)))
    hits = np.zeros(len(asked))
    for at, tokens in enumerate(asked):
        if len(fitting := np.flatnonzero(lengths == len(tokens))):
            hits[at] = np.equal(tokens, offered[fitting[similarities[at, fitting].argmax()]]).mean()
    return hits

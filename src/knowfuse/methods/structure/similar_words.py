"""Similar words for MAC, found in the corpus itself: those that have the same neighbours."""

from __future__ import annotations

from collections import Counter
from itertools import pairwise

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from .packing import PackedText
from .passages import PassageEncoder
from .word_tasks import Word

CHARACTERS_READ = 4_000_000
MOST_WORDS = 30_000
NEIGHBOURS = 5
_WORDS_AT_ONCE = 500


def find_similar_words(text: PackedText, encode: PassageEncoder) -> dict[Word, list[Word]]:
    """For each word that occurs twice, up to five of its length, by the cosine of their PMI with neighbours."""
    numbers: dict[Word, int] = {}
    pairs: Counter[tuple[int, int]] = Counter()
    for line in text.sample(CHARACTERS_READ).split("\n"):
        passage = encode(line, len(line) + 2)
        words = (tuple(passage.ids[word.start : word.stop]) for word in passage.words)
        pairs.update(pairwise([numbers.setdefault(word, len(numbers)) for word in words]))
    if not pairs:
        return {}
    follows = sparse.csr_array((list(pairs.values()), tuple(zip(*pairs, strict=True))), shape=(len(numbers),) * 2)
    contexts = sparse.hstack([follows, follows.T], format="csr")
    totals, vectors, known = contexts.sum(1), normalize(_positive_pmi(contexts)), list(numbers)
    frequent = [number for number in np.argsort(-totals, kind="stable")[:MOST_WORDS] if totals[number] > 2]

    similar = {}
    for length in {len(known[number]) for number in frequent}:
        group = np.array([number for number in frequent if len(known[number]) == length])
        for start in range(0, len(group), _WORDS_AT_ONCE):
            some = group[start : start + _WORDS_AT_ONCE]
            cosines = (vectors[some] @ vectors[group].T).toarray() * (some[:, None] != group)
            for number, row in zip(some, cosines, strict=True):
                best = np.argpartition(-row, min(NEIGHBOURS, len(row)) - 1)[:NEIGHBOURS]
                if nearest := [known[group[at]] for at in sorted(best) if row[at] > 0]:
                    similar[known[number]] = nearest
    return similar


def _positive_pmi(counts: sparse.csr_array) -> sparse.csr_array:
    cells = counts.tocoo()
    # The power keeps a neighbour that occurs once from counting most.
    by_word, by_context = counts.sum(1), counts.sum(0) ** 0.75
    pmi = np.log(cells.data * by_context.sum() / (by_word[cells.row] * by_context[cells.col]))
    return sparse.csr_array((pmi.clip(min=0), (cells.row, cells.col)), shape=counts.shape)

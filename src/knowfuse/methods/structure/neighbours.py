"""The probe's baseline: a masked character guessed from its two neighbours, by counts of pairs and of triples."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ...knowledge.records import is_chinese
from .packing import PackedText

CHARACTERS_READ = 4_000_000
SMOOTHING = 0.1


def guess_from_neighbours(text: PackedText, tokens: Sequence[str], is_masked: np.ndarray) -> np.ndarray:
    """For each masked token, 1 if the guess is right. A masked neighbour is not seen."""
    points, train = np.unique(
        np.frombuffer(text.sample(CHARACTERS_READ).encode("utf-32-le"), "<u4"), return_inverse=True
    )
    characters = list(map(chr, points))
    numbers, unseen = {character: number for number, character in enumerate(characters)}, len(characters)
    size = unseen + 1

    def counts(rows: np.ndarray, columns: np.ndarray, height: int = size) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(height, unseen))

    def neighbour(at: int, end: int) -> int:
        return numbers.get(tokens[at][end], unseen) if 0 <= at < len(tokens) and not is_masked[at] else unseen

    after, before = counts(train[:-1], train[1:]), counts(train[1:], train[:-1])
    frames, frame_numbers = np.unique(train[:-2] * size + train[2:], return_inverse=True)
    between = counts(frame_numbers, train[1:-1], len(frames))
    frequency = np.bincount(train) / len(train)
    allowed = np.array(list(map(is_chinese, characters)))

    hits = []
    for at in np.flatnonzero(is_masked).tolist():
        left, right = neighbour(at - 1, -1), neighbour(at + 1, 0)
        scores = (_row(after, left) + frequency) * (_row(before, right) + frequency) / frequency * allowed
        scores *= SMOOTHING / scores.sum()
        frame = int(np.searchsorted(frames, left * size + right))
        if frame < len(frames) and frames[frame] == left * size + right:
            scores += _row(between, frame) * allowed
        hits.append(characters[scores.argmax()] == tokens[at])
    return np.array(hits, dtype=float)


def _row(counts: sparse.csr_array, row: int) -> np.ndarray:
    cells = slice(counts.indptr[row], counts.indptr[row + 1])
    return np.bincount(counts.indices[cells], counts.data[cells], counts.shape[1])

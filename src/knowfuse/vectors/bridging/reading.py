"""Texts as rows of numbers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from tokenizers import Encoding

from ..table import Vectors
from ..tokens import word_tokenizer

PADDING = -1
_TEXTS_AT_ONCE = 10_000


class WordReader:
    """Gives the rows of a text's words. One that has no vector, as written or in another case, is left out."""

    def __init__(self, words: Vectors) -> None:
        self.words, self.tokenizer = words, word_tokenizer(words.keys)

    def located(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        """The rows, and where in the text each word starts."""
        encoding = self.tokenizer.encode(text)
        rows = np.array(self._rows(text, encoding), np.int64)
        return rows[rows >= 0], np.array([start for start, _ in encoding.offsets], np.int64)[rows >= 0]

    def unknown(self, text: str) -> list[str]:
        encoding = self.tokenizer.encode(text)
        return [
            text[slice(*span)]
            for row, span in zip(self._rows(text, encoding), encoding.offsets, strict=True)
            if row < 0
        ]

    def padded(self, texts: Iterable[str | None], length: int) -> np.ndarray:
        texts, parts = iter(texts), [padded([], length)]
        while batch := [text or "" for text in islice(texts, _TEXTS_AT_ONCE)]:
            rows = map(self._rows, batch, self.tokenizer.encode_batch(batch))
            parts.append(padded([[row for row in each if row >= 0] for each in rows], length))
        return np.concatenate(parts)

    def _rows(self, text: str, encoding: Encoding) -> list[int]:
        ids, offsets, known = encoding.ids, encoding.offsets, len(self.words)
        return [
            id if id < known else self.words.row_of(text[slice(*span)]) for id, span in zip(ids, offsets, strict=True)
        ]


def padded(rows: Sequence[Sequence[int] | np.ndarray], length: int) -> np.ndarray:
    table = np.full((len(rows), length), PADDING, np.int32)
    for at, row in enumerate(rows):
        table[at, : min(length, len(row))] = row[:length]
    return table


def has_words(texts: np.ndarray) -> np.ndarray:
    return (texts != PADDING).any(-1)


def mean_vectors(matrix: np.ndarray, texts: np.ndarray) -> np.ndarray:
    total = np.zeros((len(texts), matrix.shape[1]), np.float32)
    for column in texts.T:
        total[column != PADDING] += matrix[column[column != PADDING]]
    return total / np.maximum(1, (texts != PADDING).sum(1, keepdims=True, dtype=np.float32))

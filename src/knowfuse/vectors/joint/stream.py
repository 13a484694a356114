"""A corpus as numbers, at four bytes a word."""

from __future__ import annotations

import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import rjieba

from ...errors import InputError
from ...knowledge.entities import MentionFinder
from ...knowledge.records import CHINESE
from ..table import fold
from ..tokens import word_splitter

BREAK = -1


@dataclass
class Stream:
    """`words` are ordered by their `counts`, the most frequent first. `ids` has `BREAK` after each document."""

    words: list[str]
    counts: np.ndarray
    ids: np.ndarray

    @classmethod
    def of(cls, texts: Iterable[str], names: Sequence[str], min_count: int) -> Stream:
        """In lower case. Those of `names` that have several words are one word, if they occur often enough."""
        splitter, numbers, ids = _Splitter(names), defaultdict[str, int](), array("i")
        numbers.default_factory = numbers.__len__
        for text in texts:
            ids.extend(map(numbers.__getitem__, splitter.tokens(text)))
            ids.append(BREAK)
        stream = np.frombuffer(ids, np.int32)
        counts = np.bincount(stream + 1, minlength=len(numbers) + 1)[1:].tolist()
        rare = {at: word for word, at in numbers.items() if counts[at] < min_count and word in splitter.phrases}
        stream = _replaced(stream, {at: [numbers[each] for each in splitter.words(word)] for at, word in rare.items()})
        counts = np.bincount(stream + 1, minlength=len(numbers) + 1)[1:]
        kept = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)]
        if len(kept) < 2:
            raise InputError(
                f"the corpus has under two words that occur {min_count} times; add text, or lower --min_count"
            )
        rows = np.full(len(numbers) + 1, BREAK - 1, np.int32)
        rows[kept], rows[BREAK] = np.arange(len(kept)), BREAK
        stream, words = rows[stream], list(numbers)
        return cls([words[at] for at in kept], counts[kept], stream[stream >= BREAK])

    def contexts(self, places: np.ndarray, window: int) -> np.ndarray:
        """`(places, 2 window)`: the words around each, with `BREAK` for those of other documents."""
        steps = np.arange(1, window + 1)
        # The stream ends in a break, so going round from its start stops too.
        sides = [self.ids.take(places[:, None] + way * steps, mode="wrap") for way in (-1, 1)]
        return np.hstack([np.where(np.logical_or.accumulate(side == BREAK, 1), BREAK, side) for side in sides])


class _Splitter:
    def __init__(self, names: Sequence[str]) -> None:
        self.split = word_splitter().pre_tokenize_str
        names = list(dict.fromkeys(fold(name) for name in names if not (name.isascii() and name.isalnum())))
        self.names = [name for name in names if len(self.words(name)) > 1]
        self.phrases = set(self.names)
        self.finder = MentionFinder(zip(self.names, range(len(self.names)), strict=True))

    def tokens(self, text: str) -> Iterator[str]:
        text, done = unicodedata.normalize("NFC", text).lower(), 0
        for mention in self.finder.find(text):
            yield from self.words(text[done : mention.start])
            yield self.names[mention.entities[0]]
            done = mention.end
        yield from self.words(text[done:])

    def words(self, text: str) -> list[str]:
        pieces = rjieba.cut(text) if CHINESE.search(text) else [text]
        return [
            word
            for piece in pieces
            for word in ([piece] if CHINESE.match(piece) else (each for each, _ in self.split(piece)))
        ]


def _replaced(stream: np.ndarray, parts: dict[int, list[int]]) -> np.ndarray:
    places = np.flatnonzero(np.isin(stream, list(parts)))
    own = [parts[each] for each in stream[places].tolist()]
    stream[places] = [each[-1] for each in own]
    return np.insert(
        stream, places.repeat([len(each) - 1 for each in own]), [part for each in own for part in each[:-1]]
    )

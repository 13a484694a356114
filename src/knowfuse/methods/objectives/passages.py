"""A corpus as passages of tokens with their mentions. They wait on disk, so that a large one fits in memory."""

from __future__ import annotations

import mmap
import pickle
import tempfile
import weakref
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...knowledge.entities import Mention
from ...knowledge.entities.linking import SENTENCE_END
from ...training.output import scratch_file
from .spelling import Speller, Tokens, words_from

_INSIDE_A_MENTION, _INSIDE_A_WORD, _BETWEEN_WORDS, _BETWEEN_SENTENCES = range(4)


class Passage(NamedTuple):
    """`ids` run from `[CLS]` to `[SEP]`, and the mentions' places count tokens."""

    ids: list[int]
    word_starts: list[int]
    mentions: list[Mention]

    @property
    def words(self) -> list[range]:
        return words_from(self.word_starts, len(self.ids) - 1)

    def masking(self, mention: Mention, mask_id: int) -> list[int]:
        return [*self.ids[: mention.start], *[mask_id] * len(mention.span), *self.ids[mention.end :]]


def passages_in(text: str, mentions: Sequence[Mention], spell: Speller, length: int) -> Iterator[Passage]:
    """A long text is cut between sentences if it can be, or else between words and mentions."""
    tokens = spell.tokens(text)
    mention_at: dict[int, Mention] = {}
    cuts, free_from = _cuts(text, tokens), 0
    for mention in mentions:
        if (span := tokens.covering(mention.start, mention.end)) and span.start >= free_from:
            mention_at[span.start] = mention._replace(start=span.start, end=(free_from := span.stop))
            cuts[span.start + 1 : span.stop] = [_INSIDE_A_MENTION] * (len(span) - 1)
    start, word_starts = 0, set(tokens.word_starts)
    while start < len(tokens.ids):
        end = min(start + length - 2, len(tokens.ids))
        end = max(range(end, start, -1), key=cuts.__getitem__)
        own = (mention_at[at] for at in range(start, end) if at in mention_at)
        yield Passage(
            spell.row(tokens.ids[start:end]).ids,
            [at - start + 1 for at in range(start, end) if at == start or at in word_starts],
            [each._replace(start=each.start - start + 1, end=each.end - start + 1) for each in own if each.end <= end],
        )
        start = end


def _cuts(text: str, tokens: Tokens) -> list[int]:
    """How good a cut before each token is, and after the last."""
    sentences = {found.end() for found in SENTENCE_END.finditer(text)}
    cuts = [*[_INSIDE_A_WORD] * len(tokens.ids), _BETWEEN_SENTENCES]
    for at in tokens.word_starts:
        cuts[at] = _BETWEEN_SENTENCES if tokens.starts[at] in sentences else _BETWEEN_WORDS
    return cuts


class Passages:
    """A sequence of some of the passages in a file."""

    def __init__(self, file: _File, places: np.ndarray) -> None:
        self._file, self._places = file, places

    @classmethod
    def stored(cls, passages: Iterable[Passage], output_dir: str | Path) -> Passages:
        places = array("q")
        try:
            with ExitStack() as unless_stored:
                file = unless_stored.enter_context(scratch_file(output_dir))
                for passage in passages:
                    places.append(file.tell())
                    pickle.dump(passage, file)
                file.flush()
                unless_stored.pop_all()
        except OSError as error:
            raise InputError(f"{output_dir}: the corpus's tokens cannot be stored here: {error}") from error
        return cls(_File(file), np.array(places, np.int64))

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, at: int) -> Passage:
        return self._file.read(int(self._places[at]))

    def __iter__(self) -> Iterator[Passage]:
        return map(self.__getitem__, range(len(self)))

    def __add__(self, others: Passages) -> Passages:
        """Both are of the same file."""
        return Passages(self._file, np.concatenate([self._places, others._places]))

    def take(self, which: np.ndarray) -> Passages:
        """By numbers or by a mask."""
        return Passages(self._file, self._places[which])

    def where(self, holds: Callable[[Passage], Any]) -> Passages:
        return self.take(np.fromiter((bool(holds(each)) for each in self), bool, len(self)))


class _File:
    """It has no name, so nothing but this process and its workers can have written what is unpickled."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        weakref.finalize(self, file.close)

    def __reduce__(self) -> tuple[Any, ...]:
        """For workers that are not forked."""
        self._file.seek(0)
        return _copied, (self._file.read(),)

    def read(self, place: int) -> Passage:
        # Mapped anew each time, or all that was ever read would count as the process's memory.
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            mapped.seek(place)
            return pickle.load(mapped)


def _copied(content: bytes) -> _File:
    file = tempfile.TemporaryFile()  # noqa: SIM115  (`_File` closes it)
    file.write(content)
    file.flush()
    return _File(file)

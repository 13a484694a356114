"""One pass over a corpus: hold documents out, count characters, and pack the rest where any passage can be read."""

from __future__ import annotations

import hashlib
import heapq
import mmap
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...errors import InputError
from ...training.output import scratch_file

# Longer documents are cut, so that one book can be partly held out.
LONGEST_DOCUMENT = 2000
CHARACTERS_PER_WRITE = 2**18
_CODE_POINTS = 0x110000


def draw_for(text: str, seed: int) -> float:
    """A number in [0, 1) that follows from the text, so that a repeated text falls on the same side of a split."""
    return int.from_bytes(hashlib.blake2b(f"{seed} {text}".encode(), digest_size=8).digest(), "big") / 2**64


class PackedText:
    """The training documents, each closed by a line break, as UTF-32 on disk; and those that were held out."""

    def __init__(self, file: IO[bytes], counts: dict[str, int], held_out: list[str]) -> None:
        self.file, self.counts, self.held_out, self._length = file, counts, held_out, sum(counts.values())
        file.flush()
        weakref.finalize(self, file.close)

    def __len__(self) -> int:
        return self._length

    def __reduce__(self) -> tuple[Any, ...]:
        """For workers that are not forked, and so cannot reach a file with no name."""
        return _repacked, (self.read(0, len(self)), self.counts, self.held_out)

    def read(self, start: int, length: int) -> str:
        """Past the end it goes on from the beginning."""
        if not len(self):
            return ""
        first, size = 4 * (start % len(self)), 4 * min(length, len(self))
        # Mapped anew each time, or all that was ever read would count as the process's memory.
        with mmap.mmap(self.file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            found = mapped[first : first + size]
            return (found + mapped[: size - len(found)]).decode("utf-32-le")

    def of_held_out(self) -> PackedText:
        """The held-out documents as a text to train on."""
        text = "".join(f"{each}\n" for each in self.held_out)
        return _repacked(text, dict(Counter(text)), [])

    def sample(self, characters: int) -> str:
        """All of the text, or stretches from all over it."""
        stretches = characters // LONGEST_DOCUMENT
        if len(self) <= characters:
            return self.read(0, len(self))
        return "\n".join(self.read(at * len(self) // stretches, LONGEST_DOCUMENT) for at in range(stretches))


class HoldOut:
    """Keeps the documents with the lowest draws, up to a share of all and a number of characters."""

    def __init__(self, fraction: float, max_characters: int, seed: int) -> None:
        self.below, self.room, self.seed = fraction, max_characters, seed
        self.heap: list[tuple[float, str]] = []
        self.texts: set[str] = set()

    def others(self, documents: Iterable[str]) -> Iterator[str]:
        """The documents that are not held out. No copy of one that ends up held out is among them."""
        for text in documents:
            if (draw := draw_for(text, self.seed)) >= self.below:
                yield text
            elif text not in self.texts:
                heapq.heappush(self.heap, (-draw, text))
                self.texts.add(text)
                self.room -= len(text)
                while self.room < 0 and len(self.heap) > 1:
                    highest, released = heapq.heappop(self.heap)
                    self.texts.remove(released)
                    self.below, self.room = -highest, self.room + len(released)
                    yield released

    def documents(self) -> list[str]:
        return [text for _, text in sorted(self.heap)]


def pack(corpus: Iterable[str], hold_out: HoldOut, output_dir: str | Path) -> PackedText:
    pieces = (text[at : at + LONGEST_DOCUMENT] for text in corpus for at in range(0, len(text), LONGEST_DOCUMENT))
    counts = np.zeros(_CODE_POINTS, np.int64)
    try:
        with ExitStack() as unless_packed:
            file = unless_packed.enter_context(scratch_file(output_dir))
            for chunk in _chunks(hold_out.others(pieces)):
                file.write(encoded := chunk.encode("utf-32-le"))
                found = np.bincount(np.frombuffer(encoded, "<u4"))
                counts[: len(found)] += found
            text = PackedText(file, {chr(at): int(counts[at]) for at in counts.nonzero()[0]}, hold_out.documents())
            unless_packed.pop_all()
            return text
    except OSError as error:
        raise InputError(f"{output_dir}: the packed corpus takes 4 bytes per character here: {error}") from error


def _chunks(documents: Iterable[str]) -> Iterator[str]:
    lines, size = [], 0
    for text in documents:
        lines.append(text + "\n")
        if (size := size + len(text) + 1) >= CHARACTERS_PER_WRITE:
            yield "".join(lines)
            lines, size = [], 0
    yield "".join(lines)


def _repacked(text: str, counts: dict[str, int], held_out: list[str]) -> PackedText:
    file = tempfile.TemporaryFile()  # noqa: SIM115  (`PackedText` closes it)
    file.write(text.encode("utf-32-le"))
    return PackedText(file, counts, held_out)

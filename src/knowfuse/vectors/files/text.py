"""word2vec's and GloVe's text. gensim's reader cuts words at spaces, names no line, and repeats a lone number."""

from __future__ import annotations

import io
import re
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...knowledge.limits import LONGEST_CELL, too_long
from ...knowledge.readers.encodings import detect_encoding
from ...knowledge.readers.files import open_bytes
from ...knowledge.skips import Skips
from ..table import Vectors
from .word2vec import SPACE

_HEADER = re.compile(r"\s*(\d+)\s+(\d+)\s*")
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE | re.ASCII)
_ROWS_FOR_WIDTH, _ROWS_FOR_ENCODING = 50, 2000
_FLAG = "--vectors_encoding"


def read_text_vectors(path: Path, encoding: str | None, start: bytes) -> Vectors:
    """`start` is the file's first bytes. A repeated word keeps its first vector."""
    lines = _lines(path, encoding or _encoding_of(path, start))
    if not (first := list(islice(lines, _ROWS_FOR_WIDTH))):
        raise InputError(f"{path.name}: the file is empty")
    header = _HEADER.fullmatch(first[0][1])
    widths = Counter(_width(line) for _, line in first[bool(header) :])
    size = int(header[2]) if header else widths.most_common(1)[0][0]
    if not size:
        raise InputError(f"{path.name}, line {first[0][0]}: expected a word and then its numbers, with spaces between")
    keys, values, skips = dict[str, None](), array("f"), Skips()
    for number, line in chain(first[bool(header) :], lines):
        word, vector = _row(line, size, f"{path.name}, line {number}")
        if word in keys:
            skips.add("repeated word", f"{path.name}, line {number}")
        else:
            keys[word] = None
            values.frombytes(vector.tobytes())
    rows = len(keys) + skips.counts.total()
    if not rows or (header and int(header[1]) != rows):
        raise InputError(f"{path.name}: its first line promises {first[0][1].split()[0]} rows, and it has {rows}")
    matrix = np.frombuffer(values, np.float32).reshape(-1, size)
    return Vectors(list(keys), matrix, file_format="word2vec" if header else "glove", skips=skips)


def looks_like_vectors(path: Path) -> bool:
    """For `knowfuse inspect`: a word2vec header, or a word with several fractions."""
    if not path.is_file():
        return (path / "modules.json").is_file()
    with open_bytes(path) as file:
        start = file.read(1 << 12).replace(b"\0", b"")
    is_named = {".vec", ".safetensors", ".bin"} & set(path.suffixes)
    return bool(is_named or re.match(rb"\W*(\d+ \d+\s+)?[^\n]{1,80}?([ \t]+-?\d+\.\d+(e-?\d+)?){3}", start))


def _encoding_of(path: Path, start: bytes) -> str:
    """By the first rows that are not ASCII, which may come late among so many numbers."""
    if b"\0" in start:
        return detect_encoding(start, path.name, _FLAG)
    with open_bytes(path) as file:
        lines = enumerate(iter(lambda: file.readline(LONGEST_CELL), b""), 1)
        foreign = islice(((number, line) for number, line in lines if not line.isascii()), _ROWS_FOR_ENCODING)
        words = {number: re.sub(rb"[ \t][-+.\de]{3,}", b"", line) for number, line in foreign}
    # word2vec cuts long words inside a character, and a few such would make a detector rule UTF-8 out.
    whole = sum(word.decode(errors="ignore").encode() == word for word in words.values())
    if whole >= 0.9 * len(words):
        return "utf-8"
    return detect_encoding(b"".join(words.values()), path.name, _FLAG, words)


def _lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    with open_bytes(path) as raw:
        try:
            file = io.TextIOWrapper(raw, encoding, errors="surrogateescape")
        except LookupError as error:
            raise InputError(f"{_FLAG}: {error}") from error
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_CELL + 1), ""), 1):
            if len(line) > LONGEST_CELL:
                raise too_long(f"{path.name}, line {number}")
            if line := line.removeprefix("\ufeff" if number == 1 else "").strip(" \t\n"):
                yield number, line


def _width(line: str) -> int:
    """The first cell is the word, even if it is a number. All before a tab is too."""
    cells = line.split("\t", 1)[1].split() if "\t" in line else line.split(" ")[1:]
    return sum(1 for _ in takewhile(_NUMBER.fullmatch, filter(None, reversed(cells))))


def _row(line: str, size: int, place: str) -> tuple[str, np.ndarray]:
    word, _, rest = line.partition("\t" if "\t" in line else " ")
    cells = rest.split()
    if len(cells) != size:
        if "\t" in line or _width(line) != size:
            raise _wrong_width(line, size, place)
        word, *cells = line.rsplit(None, size)
    try:
        with np.errstate(over="ignore"):
            vector = np.array(cells, np.float32)
    except ValueError:
        raise _wrong_width(line, size, place) from None
    if not np.isfinite(vector).all():
        raise InputError(f"{place}: the vector of {word[:40]!r} has a value that is no finite number")
    return word.replace(SPACE, " "), vector


def _wrong_width(line: str, size: int, place: str) -> InputError:
    found = _width(line)
    hint = "; if the word ends in a number, put a tab after it" * (found > size and "\t" not in line)
    return InputError(f"{place}: ends in {found} numbers where a vector has {size}: {line[:40]!r}{hint}")

"""From a path to bytes or text."""

from __future__ import annotations

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable
from pathlib import Path

import chardet

from ...errors import InputError
from ..records import clean

DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
}
# What our users' editors and spreadsheets write. Among all encodings, short files are often misjudged.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp1252"]


def read_bytes(path: Path) -> bytes:
    try:
        content = DECOMPRESSORS.get(path.suffix.lower(), bytes)(path.read_bytes())
    except (OSError, EOFError, ValueError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path.name}: cannot be read: {error}") from error
    if not content.strip():
        raise InputError(f"{path.name}: the file is empty")
    return content


def detect_encoding(content: bytes, among: list[str] = ENCODINGS) -> str:
    """The last of `among` serves where none fits."""
    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=among, no_match_encoding=among[-1])
    # chardet names none for text with a few control characters.
    return found["encoding"] or "utf-8"


def read_text(path: Path, encoding: str | None = None) -> str:
    content = read_bytes(path)
    encoding = encoding or detect_encoding(content)
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{path.name}: not {encoding} text ({error}); name its encoding with --encoding") from error
    if "\0" in text:
        raise InputError(f"{path.name}: not {encoding} text, as it holds a NUL; check --file_format and --encoding")
    return text


def read_passages(path: str | Path, encoding: str | None = None) -> list[str]:
    """Plain text, one passage per line."""
    return [passage for line in read_text(Path(path), encoding).splitlines() if (passage := clean(line))]

"""From a path to bytes or text."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import IO, Any

from ...errors import InputError
from ..limits import LARGEST_FILE, LONGEST_CELL, too_long
from ..records import clean
from .encodings import detect_encoding


def _open_zstandard(path: Path) -> IO[bytes]:
    import pyarrow

    return io.BufferedReader(pyarrow.input_stream(path, compression="zstd"))


DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstandard,
}
DAMAGE = (OSError, EOFError, ValueError, lzma.LZMAError, zlib.error)
_BLOCK = 1 << 24


def open_bytes(path: Path) -> IO[bytes]:
    return DECOMPRESSORS[path.suffix.lower()](path) if path.suffix.lower() in DECOMPRESSORS else path.open("rb")


def read_bytes(path: Path) -> bytes:
    try:
        is_too_large = _is_too_large(path)
        with open_bytes(path) as file:
            content = b"" if is_too_large else file.read()
    except DAMAGE as error:
        raise InputError(f"{path.name}: cannot be read: {error}") from error
    if is_too_large:
        raise InputError(f"{path.name}: holds over {LARGEST_FILE >> 30} GiB; split it into several files")
    if not content.strip():
        raise InputError(f"{path.name}: the file is empty")
    return content


def _is_too_large(path: Path) -> bool:
    """An archive is unpacked once just to measure it, so that a huge one never takes memory."""
    if path.suffix.lower() not in DECOMPRESSORS:
        return path.stat().st_size > LARGEST_FILE
    with open_bytes(path) as file:
        return any(size > LARGEST_FILE for size in accumulate(map(len, iter(partial(file.read, _BLOCK), b""))))


def read_text(path: Path, encoding: str | None = None, has_lines: bool = True) -> str:
    """Unless the format `has_lines`, one line may hold the whole file."""
    content = read_bytes(path)
    encoding = encoding or detect_encoding(content, path.name, "--encoding")
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        number = content[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            f"{path.name}, line {number}: not {encoding} text; correct that line, or name the encoding with --encoding"
        ) from error
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{path.name}: not {encoding} text ({error}); name its encoding with --encoding") from error
    if "\0" in text:
        raise InputError(f"{path.name}: not {encoding} text, as it holds a NUL; check --file_format and --encoding")
    if has_lines and len(text) > LONGEST_CELL:
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            if len(line.rstrip("\n")) > LONGEST_CELL:
                raise too_long(f"{path.name}, line {number}")
    return text


def read_passages(path: str | Path, encoding: str | None = None) -> list[str]:
    """Plain text, one passage per line."""
    return [passage for line in read_text(Path(path), encoding).splitlines() if (passage := clean(line))]

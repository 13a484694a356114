"""One function per format of a corpus. Each yields rows one by one: a place, and a text or a record that has one."""

from __future__ import annotations

import bz2
import csv
import gzip
import io
import json
import lzma
import zlib
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from ...errors import InputError
from ..hub_data import HubData
from ..options import FileOptions
from ..readers.delimited import DELIMITERS, delimiter_of
from ..readers.files import ENCODINGS, detect_encoding
from ..readers.frames import numbered
from .options import CorpusOptions

Rows = Iterator[tuple[str, Any]]

SAMPLE_BYTES = 2**20
# A longer line of plain text is read in pieces, and a longer JSON value is refused.
LONGEST_LINE = 2**16
LONGEST_RECORD = 2**27
# Any bytes are valid Windows-1252, so one stray byte would turn a Chinese file into that.
_ENCODINGS = [encoding for encoding in reversed(ENCODINGS) if encoding != "cp1252"]


class Unreadable(str):
    """In place of a row: why it is skipped."""


def _open_zstandard(path: Path) -> IO[bytes]:
    import pyarrow

    return io.BufferedReader(pyarrow.input_stream(path, compression="zstd"))


_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstandard,
}


def _open_bytes(path: Path) -> IO[bytes]:
    return _OPENERS[path.suffix.lower()](path) if path.suffix.lower() in _OPENERS else path.open("rb")


def _open_text(path: Path, options: CorpusOptions) -> IO[str]:
    """Bytes that are not of the encoding become surrogates, so that one of them costs its row and not the whole run."""
    with _open_bytes(path) as file:
        encoding = options.corpus_encoding or detect_encoding(file.read(SAMPLE_BYTES), _ENCODINGS)
    return io.TextIOWrapper(_open_bytes(path), encoding, errors="surrogateescape")


def _lines(file: IO[str], limit: int) -> Iterator[tuple[int, str]]:
    number = 1
    while line := file.readline(limit):
        yield number, line.removeprefix("\ufeff")
        number += line.endswith("\n")


def _text_rows(path: Path, options: CorpusOptions) -> Rows:
    """JSON Lines go by any name, such as WikiExtractor's `wiki_00`."""
    with _open_text(path, options) as file:
        rows = ((f"line {number}", line) for number, line in _lines(file, LONGEST_LINE) if line.strip())
        first = list(islice(rows, 1))
        is_json = first and first[0][1].startswith('{"') and not options.corpus_format
        yield from _json_rows(path, options) if is_json else chain(first, rows)


def _json_rows(path: Path, options: CorpusOptions) -> Rows:
    """JSON Lines, whatever the name. A first line that only opens a value starts a file that is one value."""
    with _open_text(path, options) as file:
        lines = ((number, line) for number, line in _lines(file, LONGEST_RECORD) if line.strip())
        for at, (number, line) in enumerate(lines):
            spans_file = not at and line.rstrip().endswith(("{", "[", ","))
            text = line + file.read(LONGEST_RECORD - len(line)) if spans_file else line
            if len(text) >= LONGEST_RECORD:
                raise InputError(
                    f"{path.name}, line {number}: a JSON value of over {LONGEST_RECORD:,} characters cannot be "
                    "streamed; save the corpus as JSON Lines"
                )
            try:
                yield f"line {number}", json.loads(text, strict=False)
            except json.JSONDecodeError as error:
                if spans_file:
                    place = f"{path.name}, line {number + error.lineno - 1}"
                    raise InputError(f"{place}: not valid JSON: {error.msg}") from error
                yield f"line {number}", Unreadable("not valid JSON")


def _table_rows(path: Path, options: CorpusOptions) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    rows = _cells(path, options, quoted=_is_quoted(path, options))
    place, header = next(rows, ("", []))
    if len(header) == 1:
        # One column needs no header.
        is_header = header[0].strip().casefold() in options.text_columns
        yield from chain([] if is_header else [(place, header)], rows)
    for place, cells in rows:
        is_ragged = any(cells[len(header) :])
        yield place, Unreadable("more cells than columns") if is_ragged else dict(zip(header, cells, strict=False))


def _is_quoted(path: Path, options: CorpusOptions) -> bool:
    """Most programs write tabs with no quoting, and a quote there is just a character. It takes a pass to tell."""
    try:
        return _ending(path, options) != ".tsv" or not any(
            "\n" in cell and "\t" in cell for _, cells in _cells(path, options, quoted=True) for cell in cells
        )
    except InputError:
        return False


def _cells(path: Path, options: CorpusOptions, quoted: bool) -> Iterator[tuple[str, list[str]]]:
    with _open_text(path, options) as file:
        header = next(filter(str.strip, file), "").removeprefix("\ufeff")
        separator = delimiter_of(path, header, FileOptions()) if set(header) & set(DELIMITERS) else "\x1f"
        reader = csv.reader(chain([header], file), delimiter=separator, quotechar='"' if quoted else None, strict=True)
        line = 1
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    yield f"line {line}", cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f'{path.name}, line {line}: {error}; close each quote, and write "" for one in a cell'
            ) from error


def _parquet_rows(path: Path, options: CorpusOptions) -> Rows:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path, buffer_size=SAMPLE_BYTES, pre_buffer=False) as file:
        yield from numbered(record for batch in file.iter_batches(256) for record in batch.to_pylist())


FORMATS: dict[str, Callable[[Path, CorpusOptions], Rows]] = {
    **dict.fromkeys(("", ".txt", ".text", ".md"), _text_rows),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), _json_rows),
    **dict.fromkeys((".csv", ".tsv"), _table_rows),
    **dict.fromkeys((".parquet", ".pq"), _parquet_rows),
}


def _ending(path: Path, options: CorpusOptions) -> str:
    if options.corpus_format:
        return f".{options.corpus_format}"
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


def is_readable(path: Path, options: CorpusOptions) -> bool:
    return _ending(path, options) in FORMATS


def file_rows(path: Path, options: CorpusOptions) -> Rows:
    try:
        yield from FORMATS[_ending(path, options)](path, options)
    except InputError:
        raise
    except (OSError, EOFError, ValueError, LookupError, RecursionError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path.name}: cannot be read: {error}") from error


def hub_rows(data: HubData, name: str, options: CorpusOptions) -> Rows:
    """A file is downloaded when its turn comes, so the start of a large corpus costs only its first files."""
    yield from file_rows(data.download([name])[0], options)

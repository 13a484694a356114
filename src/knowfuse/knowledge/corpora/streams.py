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
from ..options import FileOptions
from ..readers.delimited import delimiter_of
from ..readers.files import detect_encoding
from .options import CorpusOptions

Rows = Iterator[tuple[str, Any]]

SAMPLE_BYTES = 2**20
SAMPLE_LINES = 20
# A longer line of plain text is read in pieces, and a longer JSON value is refused.
LONGEST_LINE = 2**16
LONGEST_RECORD = 2**27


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
        encoding = options.corpus_encoding or detect_encoding(file.read(SAMPLE_BYTES))
    return io.TextIOWrapper(_open_bytes(path), encoding, errors="surrogateescape")


def _lines(file: IO[str], limit: int) -> Iterator[tuple[int, str]]:
    number = 1
    while line := file.readline(limit):
        yield number, line.removeprefix("\ufeff")
        number += line.endswith("\n")


def _text_rows(path: Path, options: CorpusOptions) -> Rows:
    with _open_text(path, options) as file:
        yield from ((f"line {number}", line) for number, line in _lines(file, LONGEST_LINE) if line.strip())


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
    with _open_text(path, options) as file:
        first = [line.removeprefix("\ufeff") for line in islice(file, SAMPLE_LINES)]
        separator = delimiter_of(path, "".join(first), FileOptions())
        quoting = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
        reader = csv.DictReader(chain(first, file), delimiter=separator, quoting=quoting, strict=True)
        for record in reader:
            yield f"line {reader.line_num}", Unreadable("more cells than columns") if None in record else record


def _parquet_rows(path: Path, options: CorpusOptions) -> Rows:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path, buffer_size=SAMPLE_BYTES, pre_buffer=False) as file:
        yield from numbered(record for batch in file.iter_batches(256) for record in batch.to_pylist())


def numbered(records: Any) -> Rows:
    return ((f"row {number}", record) for number, record in enumerate(records, 1))


FORMATS: dict[str, Callable[[Path, CorpusOptions], Rows]] = {
    **dict.fromkeys(("", ".txt", ".text", ".md"), _text_rows),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), _json_rows),
    **dict.fromkeys((".csv", ".tsv"), _table_rows),
    **dict.fromkeys((".parquet", ".pq"), _parquet_rows),
}


def format_of(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


def file_rows(path: Path, options: CorpusOptions) -> Rows:
    try:
        yield from FORMATS[format_of(path)](path, options)
    except InputError:
        raise
    except (OSError, EOFError, ValueError, LookupError, RecursionError, lzma.LZMAError, zlib.error, csv.Error) as error:
        raise InputError(f"{path.name}: cannot be read: {error}") from error


def hub_rows(name: str, options: CorpusOptions) -> Rows:
    import datasets

    try:
        records = datasets.load_dataset(name, options.corpus_config, split=options.corpus_split, streaming=True)
        yield from numbered(records)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"{name}: no such file or folder, and the Hub data set cannot be read: {error}") from error

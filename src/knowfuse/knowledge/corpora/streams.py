"""One function per format of a corpus. Each yields rows one by one: a place, and a text or a record that has one."""

from __future__ import annotations

import io
import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from ...errors import InputError
from ..hub_data import HubData
from ..layout import HEADER_SEARCH_ROWS
from ..limits import check_value
from ..options import FileOptions
from ..readers.delimited import DELIMITERS, SAMPLE_LINES, UNQUOTED, cells_in, delimiter_of
from ..readers.encodings import detect_encoding
from ..readers.excel import read_excel
from ..readers.files import DAMAGE, DECOMPRESSORS, open_bytes
from ..readers.frames import numbered
from ..table import is_rule, is_rule_line
from .options import CorpusOptions

Rows = Iterator[tuple[str, Any]]

SAMPLE_BYTES = 2**20
# A longer line of plain text is read in pieces, and a longer JSON value is refused.
LONGEST_LINE = 2**16
LONGEST_RECORD = 2**27


class Unreadable(str):
    """In place of a row: why it is skipped."""


def _open_text(path: Path, options: CorpusOptions) -> IO[str]:
    """Bytes that are not of the encoding become surrogates, so that one of them costs its row and not the whole run."""
    with open_bytes(path) as file:
        encoding = options.corpus_encoding or detect_encoding(file.read(SAMPLE_BYTES), path.name, "--corpus_encoding")
    return io.TextIOWrapper(open_bytes(path), encoding, errors="surrogateescape")


def _lines(file: IO[str], limit: int) -> Iterator[tuple[int, str]]:
    number = 1
    while line := file.readline(limit):
        yield number, line.removeprefix("\ufeff")
        number += line.endswith("\n")


def _text_rows(path: Path, options: CorpusOptions) -> Rows:
    """JSON Lines go by any name, such as WikiExtractor's `wiki_00`."""
    with _open_text(path, options) as file:
        lines = _lines(file, LONGEST_LINE)
        rows = ((f"line {number}", line) for number, line in lines if line.strip() and not is_rule_line(line))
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
                value = json.loads(text, strict=False)
                check_value(value, f"{path.name}, line {number}", LONGEST_RECORD)
                yield f"line {number}", value
            except json.JSONDecodeError as error:
                if spans_file:
                    place = f"{path.name}, line {number + error.lineno - 1}"
                    raise InputError(f"{place}: not valid JSON: {error.msg}") from error
                yield f"line {number}", Unreadable("not valid JSON")


def _table_rows(path: Path, options: CorpusOptions) -> Rows:
    with _open_text(path, options) as file:
        sample = "".join(islice(file, SAMPLE_LINES)).removeprefix("\ufeff")
    first = [line for line in sample.splitlines() if line.strip()][:HEADER_SEARCH_ROWS]
    at = _header_among([re.split(f"[{''.join(DELIMITERS)}]", line) for line in first], options)
    header = "".join(first[at or 0 :][:1])
    # By the header alone, since running text is full of commas. Without any, the file is one column.
    delimiter = delimiter_of(path, header, FileOptions(delimiter=options.corpus_delimiter))
    delimiter = delimiter if options.corpus_delimiter or set(header) & set(DELIMITERS) else "\x1f"

    def cells(quoted: bool) -> Iterator[tuple[str, list[str]]]:
        with _open_text(path, options) as file:
            lines = (line for _, line in _lines(file, -1))
            yield from cells_in(path, lines, delimiter, quoted, LONGEST_RECORD)

    is_quoted = True
    if delimiter in UNQUOTED or _ending(path, options) == ".tsv":
        try:
            deque(cells(quoted=True), maxlen=0)
        except InputError:
            is_quoted = False
    return _below_the_header(cells(is_quoted), options)


def _workbook_rows(path: Path, options: CorpusOptions) -> Rows:
    rows = read_excel(path, FileOptions(sheet=options.corpus_sheet)).rows
    return _below_the_header(((row.place, list(map(row.text, range(len(row.cells))))) for row in rows), options)


def _below_the_header(cells: Iterator[tuple[str, list[str]]], options: CorpusOptions) -> Rows:
    rows = (row for row in cells if any(map(str.strip, row[1])) and not (row[1][1:] and is_rule(row[1])))
    first = list(islice(rows, HEADER_SEARCH_ROWS))
    at = _header_among([row for _, row in first], options)
    yield from ((place, Unreadable("above the header")) for place, _ in first[: at or 0])
    if at is None and len(first and first[0][1]) <= 1:
        # One column needs no header.
        yield from chain(first, rows)
        return
    header = first[at or 0][1]
    for place, row in chain(first[(at or 0) + 1 :], rows):
        is_ragged = any(row[len(header) :])
        yield place, Unreadable("more cells than columns") if is_ragged else dict(zip(header, row, strict=False))


def _header_among(rows: list[list[str]], options: CorpusOptions) -> int | None:
    """The first row that names the text. "text" may be a value too, so titles above it must be narrower."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    for at, row in enumerate(rows):
        if any(cell.strip(' "').casefold() in options.text_columns for cell in row):
            is_below_titles = widths[at] > max(widths[:at], default=0)
            return at if is_below_titles or options.text_column else None
    return None


def _parquet_rows(path: Path, options: CorpusOptions) -> Rows:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path, buffer_size=SAMPLE_BYTES, pre_buffer=False) as file:
        yield from numbered(record for batch in file.iter_batches(256) for record in batch.to_pylist())


FORMATS: dict[str, Callable[[Path, CorpusOptions], Rows]] = {
    **dict.fromkeys(("", ".txt", ".text", ".md"), _text_rows),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), _json_rows),
    **dict.fromkeys((".csv", ".tsv"), _table_rows),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), _workbook_rows),
    **dict.fromkeys((".parquet", ".pq"), _parquet_rows),
}


def _ending(path: Path, options: CorpusOptions) -> str:
    if options.corpus_format:
        return f".{options.corpus_format}"
    return (path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path).suffix.lower()


def is_readable(path: Path, options: CorpusOptions) -> bool:
    return _ending(path, options) in FORMATS


def file_rows(path: Path, options: CorpusOptions) -> Rows:
    try:
        yield from FORMATS[_ending(path, options)](path, options)
    except InputError:
        raise
    except (*DAMAGE, LookupError, RecursionError) as error:
        raise InputError(f"{path.name}: cannot be read: {error}") from error


def hub_rows(data: HubData, name: str, options: CorpusOptions) -> Rows:
    """A file is downloaded when its turn comes, so the start of a large corpus costs only its first files."""
    yield from file_rows(data.download([name])[0], options)

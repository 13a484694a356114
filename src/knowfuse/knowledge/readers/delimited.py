"""CSV, TSV and their relatives."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import clevercsv

from ...errors import InputError
from ..limits import LONGEST_CELL, too_long
from ..options import FileOptions
from ..table import Row, Table
from .files import read_text

DELIMITERS = [",", "\t", ";", "|"]
# Most programs write these with no quoting, and a quote there is just a character.
UNQUOTED = "\t|"
TAB_SUFFIXES = (".tsv", ".tab", ".sif", ".spo")
SAMPLE_LINES = 200
# The detector's time grows faster than its input.
SAMPLE_CHARACTERS = 40_000
# Exports write ="007" so that Excel keeps the zeros.
_AS_TEXT = re.compile(r'^="([^"]*)"$')
_CUT_OFF = "the file ends in the middle of a row; was it cut off?"


@dataclass(slots=True)
class RawRow(Row):
    """With its text as the file has it, and the reason if that is no proper row."""

    raw: str
    error: str = ""


def read_delimited(path: Path, options: FileOptions) -> Table:
    text = read_text(path, options.encoding)
    delimiter = delimiter_of(path, text, options)
    try:
        rows = list(_rows(path, text, delimiter, quoted=True))
    except InputError:
        if delimiter not in UNQUOTED:
            raise
        rows = list(_rows(path, text, delimiter, quoted=False))
    if _is_cut_off(rows, text):
        raise InputError(f"{path.name}, {rows[-1].place}: {_CUT_OFF}")
    return Table(path.name, rows)


def read_every_line(path: Path, options: FileOptions) -> Table:
    """Of `RawRow`s. A line that starts no proper row is a row with an error, and reading goes on at the next."""
    text = read_text(path, options.encoding)
    delimiter, lines = delimiter_of(path, text, options), list(io.StringIO(text, newline=None))
    rows = list(_raw_rows(path, lines, delimiter, quoted=True))
    if delimiter in UNQUOTED and any(row.error for row in rows):
        rows = list(_raw_rows(path, lines, delimiter, quoted=False))
    if _is_cut_off([row for row in rows[:-1] if not row.error] + rows[-1:], text):
        rows[-1].error = rows[-1].error or _CUT_OFF
    return Table(path.name, list(rows))


def _raw_rows(path: Path, lines: list[str], delimiter: str, quoted: bool) -> Iterator[RawRow]:
    start = 0
    while start < len(lines):
        numbers, error = iter(range(start, len(lines))), ""
        try:
            _, cells = next(cells_in(path, map(lines.__getitem__, numbers), delimiter, quoted))
            end = next(numbers, len(lines))
        except InputError:
            cells, end = lines[start].rstrip("\n").split(delimiter), start + 1
            error = 'a quote is out of place; close each quote, and write "" for one in a cell'
        row = _row(f"line {start + 1}", cells)
        yield RawRow(row.place, row.cells, "".join(lines[start:end]).removesuffix("\n"), error)
        start = end


def _is_cut_off(rows: Sequence[Row], text: str) -> bool:
    widths = {len(row.cells) for row in rows[1:-1] if row.width}
    return len(widths) == 1 and 0 < rows[-1].width <= len(rows[-1].cells) < min(widths) and text[-1] not in "\r\n"


def delimiter_of(path: Path, text: str, options: FileOptions) -> str:
    if options.delimiter is not None:
        delimiter = "\t" if options.delimiter in ("tab", r"\t") else options.delimiter
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise InputError(f"--delimiter: {delimiter!r} is not one character or 'tab'")
        return delimiter
    lines = list(islice(filter(str.strip, io.StringIO(text, newline=None)), SAMPLE_LINES))
    short = [line for line in lines if len(line) <= SAMPLE_CHARACTERS // 10]
    sample = "".join(short or lines)[:SAMPLE_CHARACTERS].rstrip("\n")
    if "\t" in sample and (options.file_format == "tsv" or set(TAB_SUFFIXES) & set(map(str.lower, path.suffixes))):
        return "\t"
    dialect = clevercsv.Detector().detect(sample, delimiters=DELIMITERS)
    if dialect is None:
        raise InputError(f"{path.name}: cannot tell what separates the cells; name it with --delimiter")
    return dialect.delimiter or ","


def _rows(path: Path, text: str, delimiter: str, quoted: bool) -> Iterator[Row]:
    for place, cells in cells_in(path, io.StringIO(text, newline=None), delimiter, quoted):
        yield _row(place, cells)


def _row(place: str, cells: list[str]) -> Row:
    return Row.of(place, (_AS_TEXT.sub(r"\1", cell) if cell.startswith("=") else cell for cell in cells))


def cells_in(
    path: Path, lines: Iterable[str], delimiter: str, quoted: bool, longest: int = LONGEST_CELL
) -> Iterator[tuple[str, list[str]]]:
    """Each row's place and cells. Every delimited file goes through here, whether it is read whole or streamed."""
    csv.field_size_limit(max(csv.field_size_limit(), longest + 1))
    reader = csv.reader(
        lines, delimiter=delimiter, quotechar='"' if quoted else None, strict=True, skipinitialspace=delimiter == ","
    )
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _has_swallowed_rows(cells, delimiter):
                raise csv.Error(
                    f"a quoted cell holds several rows, down to line {reader.line_num} (if it should, save the file "
                    "as xlsx or JSON; in place of a ditto mark, write the value)"
                )
            if max(map(len, cells), default=0) > longest:
                raise too_long(f"{path.name}, line {line}")
            yield f"line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'{path.name}, line {line}: {error}; close each quote, and write "" for one in a cell'
        ) from error


def _has_swallowed_rows(cells: list[str], delimiter: str) -> bool:
    """Two lone quotes, lines apart, parse as one cell. Commas in prose are not just as many per line as in a row."""
    if delimiter in UNQUOTED:
        return any("\n" in cell and delimiter in cell for cell in cells)
    return len(cells) > 1 and any(_holds_rows(cell, at, len(cells), delimiter) for at, cell in enumerate(cells))


def _holds_rows(cell: str, position: int, width: int, delimiter: str) -> bool:
    lines = cell.split("\n")
    counts = [line.count(delimiter) for line in lines]
    if len(lines) == 1 or counts[0] < width - 1 - position or counts[-1] < position:
        return False
    # A ditto mark is a whole cell, so the end of a cell follows the first, and the start of one precedes the second.
    if lines[0].lstrip(" ")[:1] in ("", delimiter) and lines[-1].rstrip(" ")[-1:] in ("", delimiter):
        return True
    if len(lines) == 2:
        return counts == [width - 1 - position, position] and f"{delimiter} " not in cell
    return counts[1:] == [*[width - 1] * (len(lines) - 2), position] and f"{delimiter} " not in "".join(lines[1:])

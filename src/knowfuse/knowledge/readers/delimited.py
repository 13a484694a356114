"""CSV, TSV and their relatives."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import clevercsv

from ...errors import InputError
from ..options import FileOptions
from ..table import Row, Table
from .files import read_text

DELIMITERS = [",", "\t", ";", "|"]
TAB_SUFFIXES = (".tsv", ".tab", ".sif", ".spo")
SAMPLE_LINES = 200


def read_delimited(path: Path, options: FileOptions) -> Table:
    text = read_text(path, options.encoding)
    delimiter = delimiter_of(path, text, options)
    try:
        rows = list(_rows(path, text, delimiter, quoted=True))
    except InputError:
        # Most programs write tabs and pipes with no quoting, and a quote there is just a character.
        if delimiter not in "\t|":
            raise
        rows = list(_rows(path, text, delimiter, quoted=False))
    widths = {len(row.cells) for row in rows[1:-1] if row.width}
    if len(widths) == 1 and 0 < rows[-1].width <= len(rows[-1].cells) < min(widths) and text[-1] not in "\r\n":
        raise InputError(f"{path.name}, {rows[-1].place}: the file ends in the middle of a row; was it cut off?")
    return Table(path.name, rows)


def delimiter_of(path: Path, text: str, options: FileOptions) -> str:
    if options.delimiter is not None:
        delimiter = "\t" if options.delimiter in ("tab", r"\t") else options.delimiter
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise InputError(f"--delimiter: {delimiter!r} is not one character or 'tab'")
        return delimiter
    sample = "\n".join(islice(filter(str.strip, text.splitlines()), SAMPLE_LINES))
    if "\t" in sample and (options.file_format == "tsv" or set(TAB_SUFFIXES) & set(map(str.lower, path.suffixes))):
        return "\t"
    dialect = clevercsv.Detector().detect(sample, delimiters=DELIMITERS)
    if dialect is None:
        raise InputError(f"{path.name}: cannot tell what separates the cells; name it with --delimiter")
    return dialect.delimiter or ","


def _rows(path: Path, text: str, delimiter: str, quoted: bool) -> Iterator[Row]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(
        lines, delimiter=delimiter, quotechar='"' if quoted else None, strict=True, skipinitialspace=delimiter == ","
    )
    line = 1
    try:
        for cells in reader:
            # Two lone quotes, lines apart, parse as one cell that has swallowed the rows between them.
            if delimiter in "\t|" and any("\n" in cell and delimiter in cell for cell in cells):
                raise csv.Error("a quoted cell holds several rows")
            yield Row.of(f"line {line}", cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'{path.name}, line {line}: {error}; close each quote, and write "" for one in a cell'
        ) from error

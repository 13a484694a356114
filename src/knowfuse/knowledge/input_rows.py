"""The rows that a model is asked about. None is left out: one that cannot be read says why."""

from __future__ import annotations

import io
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from ..errors import InputError
from .headed import Headed, squeezed
from .limits import check_value
from .options import FileOptions
from .readers import format_of, read_file
from .readers.delimited import RawRow, read_every_line
from .readers.files import read_text
from .readers.frames import read_frame
from .readers.json_records import JsonValues, json_table, without_half_pairs
from .table import Row, Table, is_rule_line

# It gets a row's squeezed cells.
IsHeader = Callable[[list[str]], bool]


@dataclass
class InputRow:
    """`cells` are by their columns' names or, without a header, numbers from 1. A row that cannot be read has `raw`."""

    place: str
    cells: dict[str, object]
    error: str = ""
    raw: str = ""


class _NoJson(InputError):
    raw = ""


@dataclass
class InputTable:
    name: str
    rows: list[InputRow]
    has_header: bool = True

    def __post_init__(self) -> None:
        if not self.rows:
            raise InputError(f"{self.name}: has a header and no rows")

    @property
    def header(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.rows for name in row.cells))


def read_inputs(source: object, options: FileOptions, is_header: IsHeader, only_texts: bool) -> InputTable:
    """A file, or a table in memory. With `only_texts`, a .txt file that is no table is one text per line."""
    if not isinstance(source, Path):
        return _of_table(read_frame(source), is_header)
    if (file_format := format_of(source, options)) == "json":
        return _of_json(source, lenient_json(source, options), is_header)
    if only_texts and ".txt" in source.name.lower() and not (options.delimiter or options.file_format):
        lines = list(_lines(read_text(source, options.encoding).rstrip()))
        if not _is_a_table([line for _, line in lines if line.strip()]):
            return InputTable(source.name, [_of_line(f"{source.name}, {place}", line) for place, line in lines])
    if file_format in ("csv", "tsv"):
        return _of_table(read_every_line(source, options), is_header)
    if not isinstance(table := read_file(source, options), Table):
        raise InputError(f"{source.name}: expected a table with a row per question")
    return _of_table(table, is_header)


def _is_a_table(lines: list[str]) -> bool:
    return 2 * sum("\t" in line for line in lines) > len(lines) or any(map(is_rule_line, lines[1:2]))


def _of_line(place: str, line: str) -> InputRow:
    if "\t" in line.strip():
        return InputRow(place, {"text": line}, "a tab in a file of one text per line; put a space in its place", line)
    return InputRow(place, {"text": line})


def lenient_json(path: Path, options: FileOptions) -> JsonValues:
    """Numbers stay numbers. In JSON Lines, a line that cannot be read gives its `InputError` for a value."""
    text = without_half_pairs(read_text(path, options.encoding, has_lines=False))
    whole = _parsed(text)
    if not isinstance(whole, InputError):
        return [("line 1", whole)]
    lines = [(place, _parsed(line)) for place, line in _lines(text) if line.strip()]
    is_by_line = isinstance(lines[0][1], dict | list) or {".jsonl", ".ndjson"} & set(path.suffixes)
    if not is_by_line or all(isinstance(value, InputError) for _, value in lines):
        raise InputError(f"{path.name}: {whole}")
    return lines


def _parsed(text: str) -> object:
    try:
        check_value(value := json.loads(text, strict=False), "the JSON")
    except (ValueError, RecursionError) as error:
        fault = _NoJson(f"not valid JSON: {error}")
        fault.raw = text
        return fault
    return value


def _lines(text: str) -> Iterator[tuple[str, str]]:
    return ((f"line {number}", line.rstrip("\n")) for number, line in enumerate(io.StringIO(text, newline=None), 1))


def _of_json(path: Path, values: JsonValues, is_header: IsHeader) -> InputTable:
    document = values[0][1]
    if len(values) == 1 and isinstance(document, list):
        values = [(f"item {number}", item) for number, item in enumerate(document, 1)]
    elif len(values) == 1 and isinstance(document, dict) and not _is_one_row(document, is_header):
        return _of_table(json_table(path, values), is_header)
    if values and all(isinstance(value, list) for _, value in values):
        return _of_table(Table(path.name, [Row.of(place, value) for place, value in values]), is_header)
    return _of_records(path.name, values)


def _is_one_row(document: Mapping[str, object], is_header: IsHeader) -> bool:
    """And not an object that has the rows under one of its keys."""
    return any(is_header([squeezed(key)]) for key in document if key != "id")


def _of_records(name: str, records: Iterable[tuple[str, object]]) -> InputTable:
    rows = []
    for place, record in records:
        if isinstance(record, Mapping):
            rows.append(InputRow(f"{name}, {place}", {str(key).strip(): cell for key, cell in record.items()}))
        elif isinstance(record, _NoJson):
            rows.append(InputRow(f"{name}, {place}", {}, str(record), record.raw))
        else:
            raw = json.dumps(record, ensure_ascii=False)
            rows.append(InputRow(f"{name}, {place}", {}, "expected an object with a key for each column", raw))
    return InputTable(name, rows)


def _of_table(table: Table, is_header: IsHeader) -> InputTable:
    if table.records:
        return _of_records(table.name, table.records)
    headed = Headed.of(table, is_header)
    top = table.rows[len(headed.rows_above)]
    # Only titles stand above a header. Below rows as wide as itself, it is a row too.
    header = headed.header if all(row.width < top.width for row in headed.rows_above) else []
    rows = list(dropwhile(lambda row: row is not top, table.all_rows))[1:] if header else list(table.all_rows)
    while rows and not rows[-1].cells:
        rows.pop()
    names = _distinct(header or [""] * headed.width)
    return InputTable(table.name, [_of_row(table.name, row, names) for row in rows], bool(header))


def _of_row(source: str, row: Row, names: list[str]) -> InputRow:
    texts = [row.text(at) for at in range(max(row.width, len(names)))]
    raw, error = (row.raw, row.error) if isinstance(row, RawRow) else ("\t".join(texts), "")
    if not error and row.width > len(names):
        error = f'{row.width} cells where the table has {len(names)}; put "quotes" around a cell with the separator'
    cells: dict[str, object] = {names[0]: raw} if error and len(names) == 1 else dict(zip(names, texts, strict=False))
    return InputRow(f"{source}, {row.place}", cells, error, raw if error else "")


def _distinct(header: list[str]) -> list[str]:
    """A column with no name goes by its number, and a name that is taken gets that number too."""
    names: list[str] = []
    for number, name in enumerate(header, 1):
        names.append(f"{name}_{number}" if name in names else name or str(number))
    return names

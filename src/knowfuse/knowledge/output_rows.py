"""A model's answers beside the rows that they are for, as records and as a file."""

from __future__ import annotations

import csv
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from ..errors import InputError
from .input_rows import InputRow

Record = dict[str, object]
ROW, RAW, ERROR = "row", "raw", "error"

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NUMBER = re.compile(r"-\d*\.?\d+([eE][-+]?\d+)?")


def joined(rows: Sequence[InputRow], answers: Sequence[Mapping[str, object]]) -> list[Record]:
    """Each row's place, its columns, and its answer or error. A column with one of our names gets `input_` first."""
    answers = [{RAW: row.raw, **answer} if row.raw else answer for row, answer in zip(rows, answers, strict=True)]
    ours = {ROW, ERROR}.union(*answers)
    theirs = {name for row in rows for name in row.cells}
    renamed = {name: name for name in theirs}
    for name in theirs & ours:
        while renamed[name] in ours | theirs:
            renamed[name] = f"input_{renamed[name]}"
    return [
        {ROW: row.place, **{renamed[name]: cell for name, cell in row.cells.items()}, **answer}
        for row, answer in zip(rows, answers, strict=True)
    ]


def as_json(value: object) -> str:
    """A date is its text, and NaN, which JSON lacks, is null."""
    return json.dumps(_finite(value), ensure_ascii=False, default=str)


def _finite(value: object) -> object:
    if isinstance(value, Mapping):
        return {str(key): _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _write_json_lines(records: Sequence[Record], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(as_json(record) + "\n" for record in records)


def _write_delimited(records: Sequence[Record], path: Path, delimiter: str) -> None:
    header = _header(records)
    # Without the byte order mark, Excel takes the file for one in the system's own encoding.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL)
        writer.writerow(map(_inert, header))
        writer.writerows([_inert(_as_text(record.get(name)) or "") for name in header] for record in records)


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe precedes it."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _write_parquet(records: Sequence[Record], path: Path) -> None:
    # Imported here to keep the other formats quick to start.
    import pyarrow
    import pyarrow.parquet

    def column(cells: list[object]) -> pyarrow.Array:
        """A column has one type. One whose cells have several, or objects with no keys, becomes text."""
        try:
            typed = pyarrow.array(cells)
            pyarrow.parquet.write_table(pyarrow.table({"trial": typed[:0]}), pyarrow.BufferOutputStream())
        except (pyarrow.ArrowException, OverflowError):
            return pyarrow.array(map(_as_text, cells), pyarrow.string())
        return typed.cast(pyarrow.string()) if typed.null_count == len(typed) else typed

    columns = {name: column([record.get(name) for record in records]) for name in _header(records)}
    pyarrow.parquet.write_table(pyarrow.table(columns), path)


def _header(records: Sequence[Record]) -> list[str]:
    return [*dict.fromkeys(name for record in records for name in record if name != ERROR), ERROR]


def _as_text(cell: object) -> str | None:
    if _finite(cell) is None:
        return None
    return as_json(cell) if isinstance(cell, Mapping | list | tuple) else str(cell)


Writer = Callable[[Sequence[Record], Path], None]
JSON_LINES = (".jsonl", ".ndjson")
_WRITERS: dict[str, Writer] = {
    ".csv": partial(_write_delimited, delimiter=","),
    ".tsv": partial(_write_delimited, delimiter="\t"),
    ".parquet": _write_parquet,
    **dict.fromkeys(JSON_LINES, _write_json_lines),
}


def writer_for(path: Path) -> Writer:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"--output_file: the name of {path.name} must end in one of {', '.join(_WRITERS)}")
    return _WRITERS[path.suffix.lower()]

"""Any table: a row per example."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...knowledge.columns import SAMPLE_ROWS
from ...knowledge.decimals import is_number
from ...knowledge.first_rows import doubt_about, is_like_a_name
from ...knowledge.headed import Headed, squeezed
from ...knowledge.readers.json_records import JsonValues, json_table
from ...knowledge.readers.word_tables import NUMBER
from ...knowledge.table import Table
from ...knowledge.totals import TOTALS, totals_row
from ..columns import LABEL_NAMES, TEXT_NAMES, label_like
from ..missing import may_be_missing
from ..options import TaskOptions
from ..records import Records, is_nested, text_of

ROLES = ("text", "pair", "label")
_NAMES = TEXT_NAMES | LABEL_NAMES


def json_records(path: Path, values: JsonValues, options: TaskOptions, headers: Container[str]) -> Records:
    # A file of one row may hold a list, such as its triples, which is not the table.
    place, first = values[0]
    if len(values) == 1 and isinstance(first, dict):
        is_row = any(squeezed(key) in headers and not is_nested(value) for key, value in first.items() if key != "id")
        if is_row:
            return Records(path.name, [(place, first)])
    return table_records(json_table(path, values), options, headers)


def table_records(
    table: Table, options: TaskOptions, headers: Container[str], known: Sequence[Records] = ()
) -> Records:
    """A row is a header only by names that are known or given. `known` are the task's files that were read before."""
    named = {squeezed(name) for name in options.named_columns(ROLES).values() if name != "none"}
    by_name = {name for name in named if not name.isdecimal()}
    if table.records:
        rows = [(place, {str(key).strip(): cell for key, cell in row.items()}) for place, row in table.records]
        records = Records(table.name, list(rows))
        if not named and not any(squeezed(name) in headers for name in records.header):
            _check_keys_are_names(records)
        return records

    def is_header(cells: list[str]) -> bool:
        known = [at for at, cell in enumerate(cells) if cell in headers or cell in by_name]
        return sum(not _is_a_value(cells[at], at, table) for at in known) >= min(2, len(cells))

    headed = Headed.of(table, is_header)
    headed.check_widths()
    if headed.header:
        return _records(headed)
    first = [headed.rows[0].text(at).strip() for at in range(headed.width)]
    whole = _records(headed)
    below = replace(whole, rows=whole.rows[1:])
    label = label_like(below, below.header)
    if by_name or _names_a_column(first, label, below):
        return _records(Headed(table.name, first, headed.rows[1:], headed.rows_above))
    if not named and not _has_usual_label(first, label, below):
        way_out = "give --text_column and --label_column, as these names or, if it is a row, as numbers from 1"
        raise doubt_about(table.name, headed.rows[0], way_out)
    label = given if (given := str(options.label_column)) in below.header else label
    if named and label and _may_head_labels(first, label, [below, *known], options):
        raise doubt_about(table.name, headed.rows[0], "name the columns by these names, or put a header above it")
    return whole


def _records(table: Headed) -> Records:
    names = table.header or [str(number) for number in range(1, table.width + 1)]
    records = Records(table.name, has_header=bool(table.header))
    records.skips.add_rows("above the header", table.rows_above, lambda row: f"{table.name}, {row.place}")
    totals = totals_row(table.rows)
    for row in table.rows:
        cells = [row.text(at) for at in range(len(names))]
        is_second_header = row is table.rows[0] and table.header and all(squeezed(cell) in _NAMES for cell in cells)
        if is_second_header or [cell.strip() for cell in cells] == table.header:
            records.skips.add("repeated header", f"{table.name}, {row.place}")
        elif row is totals:
            records.skips.add(TOTALS, f"{table.name}, {row.place}")
        else:
            records.rows.append((row.place, dict(zip(names, cells, strict=True))))
    return records


def _is_a_value(name: str, position: int, table: Table) -> bool:
    """A class may be called "question" or "answer", and then it stands in rows that differ."""
    rows = (row for row in table.rows[:SAMPLE_ROWS] if squeezed(row.text(position)) == name)
    return len({squeezed(" ".join(map(" ".join, row.cells))) for row in rows}) > 1


def _names_a_column(first: list[str], label: str | None, below: Records) -> bool:
    """Whether a label's name stands above the labels, or a text's above another column, with no text beside it."""
    cells = dict(zip(below.header, map(squeezed, first), strict=False))
    if label and cells[label] in map(squeezed, set(below.values(label))):
        return False
    is_named = any(cell in (LABEL_NAMES if column == label else TEXT_NAMES) for column, cell in cells.items())
    return is_named and all(map(is_like_a_name, first))


def _has_usual_label(first: list[str], label: str | None, below: Records) -> bool:
    """Whether the first row's label is one that no header would have: another row's, a number, or none."""
    if label is None:
        label = next((name for name in below.header if _are_numbers(below.values(name))), None)
        return label is not None and _are_numbers([first[int(label) - 1]])
    cell = first[int(label) - 1]
    return not cell or _are_numbers([cell]) or squeezed(cell) in map(squeezed, set(map(text_of, below.values(label))))


def _may_head_labels(first: list[str], label: str, files: Sequence[Records], options: TaskOptions) -> bool:
    is_usual = may_be_missing(first[int(label) - 1], options) or any(
        _has_usual_label(first, label, records) for records in files
    )
    return not is_usual and all(map(is_like_a_name, first))


def _are_numbers(cells: list[str]) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    return bool(filled) and all(NUMBER.fullmatch(cell) or is_number(cell) for cell in filled)


def _check_keys_are_names(records: Records) -> None:
    """pandas and `datasets` make the first row of a file without a header the names of its columns."""
    for name in records.header:
        if not is_like_a_name(name) or (not name.isdecimal() and name in map(text_of, records.values(name))):
            raise InputError(
                f"{records.name}: the column name {name[:30]!r} may be a cell of the first row; give the columns "
                "names such as text and label or, if it is a name, give --text_column and --label_column"
            )

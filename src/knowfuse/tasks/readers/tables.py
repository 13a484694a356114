"""Any table: a row per example."""

from __future__ import annotations

from collections.abc import Container
from pathlib import Path

from ...knowledge.headed import Headed, squeezed
from ...knowledge.readers.json_records import JsonValues, json_table
from ...knowledge.table import Table
from ..columns import has_fractions, label_like
from ..options import TaskOptions
from ..records import Records, is_nested

ROLES = ("text", "pair", "label")


def json_records(path: Path, values: JsonValues, options: TaskOptions, headers: Container[str]) -> Records:
    # A file of one row may hold a list, such as its triples, which is not the table.
    place, first = values[0]
    if len(values) == 1 and isinstance(first, dict):
        is_row = any(squeezed(key) in headers and not is_nested(value) for key, value in first.items() if key != "id")
        if is_row:
            return Records(path.name, [(place, first)])
    return table_records(json_table(path, values), options, headers)


def table_records(table: Table, options: TaskOptions, headers: Container[str]) -> Records:
    if table.records:
        rows = [(place, {str(key).strip(): cell for key, cell in row.items()}) for place, row in table.records]
        return Records(table.name, list(rows))
    named = {squeezed(name) for name in options.named_columns(ROLES).values() if name != "none"}
    by_name = {name for name in named if not name.isdecimal()}

    def is_header(cells: list[str]) -> bool:
        return sum(cell in headers or cell in by_name for cell in cells) >= min(2, len(cells))

    headed = Headed.of(table, is_header)
    headed.check_widths()
    records = _records(headed)
    if not headed.header and (by_name or _starts_with_header(records, by_number=bool(named))):
        header = [headed.rows[0].text(at).strip() for at in range(headed.width)]
        return _records(Headed(table.name, header, headed.rows[1:], headed.rows_above))
    return records


def _records(table: Headed) -> Records:
    names = table.header or [str(number) for number in range(1, table.width + 1)]
    records = Records(table.name, has_header=bool(table.header))
    records.skips.add_rows("above the header", table.rows_above, lambda row: f"{table.name}, {row.place}")
    for row in table.rows:
        cells = [row.text(at) for at in range(len(names))]
        if [cell.strip() for cell in cells] == table.header:
            records.skips.add("repeated header", f"{table.name}, {row.place}")
        else:
            records.rows.append((row.place, dict(zip(names, cells, strict=True))))
    return records


def _starts_with_header(records: Records, by_number: bool) -> bool:
    """Where no name is one that we know: a header's label is one that no row has."""
    if label := label_like(records, records.header):
        first, *others = records.values(label)
        return first not in others and not has_fractions(records, label)
    return not by_number

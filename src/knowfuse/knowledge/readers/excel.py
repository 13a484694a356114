"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import io
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from ...errors import InputError
from ..headers import kind_of
from ..layout import HEADER_SEARCH_ROWS
from ..options import FileOptions
from ..table import Row, Table
from .files import read_bytes


def read_excel(path: Path, options: FileOptions) -> Table:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        reads_merges = ".ods" not in path.name.lower()
        loaded = (workbook.get_sheet_by_name(name, load_merged_cells=reads_merges) for name in workbook.sheet_names)
        sheets = {sheet.name: sheet for sheet in loaded if sheet.start is not None}
    except CalamineError as error:
        raise InputError(f"{path.name}: not a readable workbook: {error}") from error
    if not sheets:
        raise InputError(f"{path.name}: the workbook is empty")
    rows = {name: _rows(sheet) for name, sheet in sheets.items() if options.sheet in (None, name)}
    # Beside the table there is often a sheet of notes.
    chosen = [name for name in rows if len(rows) == 1 or _has_known_header(rows[name])]
    if len(chosen) != 1:
        raise InputError(
            f"{path.name}: choose a sheet with --corpus_sheet for a corpus, or else --sheet: {', '.join(sheets)}"
        )
    ignored = [name for name in sheets if name not in chosen]
    return Table(path.name, rows[chosen[0]], details={"sheet": chosen[0], "ignored_sheets": ignored})


def _has_known_header(rows: list[Row]) -> bool:
    return any(row.width > 1 and kind_of(row.text(at)) for row in rows[:HEADER_SEARCH_ROWS] for at in range(row.width))


def _rows(sheet: CalamineSheet) -> list[Row]:
    grid = sheet.to_python(skip_empty_area=False)
    # A word merged down over its senses belongs to each of those rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for cells in grid[top + 1 : bottom + 1]:
            cells[left : left + 1] = grid[top][left : left + 1]
    margin = sheet.start[1] if sheet.start else 0
    return [Row.of(f"row {number}", cells[margin:]) for number, cells in enumerate(grid, 1)]

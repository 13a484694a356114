"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import io
import warnings
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from ...errors import InputError
from ..headers import kind_of
from ..layout import HEADER_SEARCH_ROWS
from ..options import FileOptions
from ..table import Row, Table
from .files import read_bytes
from .sheet_displays import (
    Grid,
    Position,
    has_format,
    kind_of_workbook,
    open_document_cells,
    shown_in_excel,
    shown_in_open_document,
)


def read_excel(path: Path, options: FileOptions) -> Table:
    content = read_bytes(path)
    sheets = _sheets(path.name, content)
    grids: dict[str, Grid] = {
        name: list(map(list, sheet.to_python(skip_empty_area=False)))
        for name, sheet in sheets.items()
        if options.sheet in (None, name)
    }
    # Beside the table there is often a sheet of notes.
    chosen = [name for name in grids if len(grids) == 1 or _has_known_header(_rows(sheets[name], grids[name]))]
    if len(chosen) != 1:
        raise InputError(
            f"{path.name}: choose a sheet with --corpus_sheet for a corpus, or else --sheet: {', '.join(sheets)}"
        )
    sheet, grid = sheets[chosen[0]], grids[chosen[0]]
    try:
        _write_as_shown(content, sheet, grid)
    # Each of these libraries has errors of its own for a part that it cannot parse.
    except Exception as error:
        raise InputError(
            f"{path.name}: cannot tell how its numbers are shown, such as 7 as 007 ({error}); save it as .xlsx or CSV"
        ) from error
    ignored = [name for name in sheets if name not in chosen]
    return Table(path.name, _rows(sheet, grid), details={"sheet": sheet.name, "ignored_sheets": ignored})


def _sheets(name: str, content: bytes) -> dict[str, CalamineSheet]:
    """Those that have a cell."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        with warnings.catch_warnings():
            # It asks for `load_merged_cells`, which the releases for Python 3.10 do not take.
            warnings.simplefilter("ignore", DeprecationWarning)
            loaded = list(map(workbook.get_sheet_by_name, workbook.sheet_names))
    except CalamineError as error:
        raise InputError(f"{name}: not a readable workbook: {error}") from error
    if not (sheets := {sheet.name: sheet for sheet in loaded if sheet.start is not None}):
        raise InputError(f"{name}: the workbook is empty")
    return sheets


def _has_known_header(rows: list[Row]) -> bool:
    return any(row.width > 1 and kind_of(row.text(at)) for row in rows[:HEADER_SEARCH_ROWS] for at in range(row.width))


def _write_as_shown(content: bytes, sheet: CalamineSheet, grid: Grid) -> None:
    kind = kind_of_workbook(content)
    shown: dict[Position, str] = {}
    if kind == "ods":
        cells = list(open_document_cells(content, sheet.name, grid))
        shown.update(shown_in_open_document(cells, grid))
        merged = [(cell.position, cell.position[0] + cell.rows - 1) for cell in cells if cell.rows > 1]
    else:
        if any(has_format(value) for row in grid for value in row):
            if kind == "xlsb":
                raise ValueError("the formats of .xlsb are not read")
            shown.update(shown_in_excel(content, kind, sheet.name, grid))
        merged = [(start, bottom) for start, (bottom, _) in sheet.merged_cell_ranges or ()]
    for (row, column), text in shown.items():
        grid[row][column] = text
    # A word merged down over its senses belongs to each of those rows.
    for (top, left), bottom in merged:
        for values in grid[top + 1 : bottom + 1]:
            values[left : left + 1] = grid[top][left : left + 1]


def _rows(sheet: CalamineSheet, grid: Grid) -> list[Row]:
    margin = sheet.start[1] if sheet.start else 0
    shown = ([str(value).upper() if isinstance(value, bool) else value for value in row[margin:]] for row in grid)
    return [Row.of(f"row {number}", values) for number, values in enumerate(shown, 1)]

"""How a workbook shows its cells. calamine reads the values of every format, and the number formats of none."""

from __future__ import annotations

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import product
from typing import NamedTuple
from xml.etree import ElementTree

from .number_formats import shown_date, shown_number

Position = tuple[int, int]
Grid = list[list[object]]

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
_MARKS = {"xl/workbook.bin": "xlsb", "content.xml": "ods"}


class OpenCell(NamedTuple):
    """A filled cell of an OpenDocument sheet, and the number of rows that it is merged over."""

    position: Position
    text: str
    rows: int


def kind_of_workbook(content: bytes) -> str:
    """By its content, since exports often have the wrong ending."""
    if not content.startswith(b"PK"):
        return "xls"
    names = zipfile.ZipFile(io.BytesIO(content)).namelist()
    return next((kind for name, kind in _MARKS.items() if name in names), "xlsx")


def has_format(value: object) -> bool:
    return isinstance(value, int | float | datetime.date) and not isinstance(value, bool)


def shown_in_excel(content: bytes, kind: str, sheet: str, grid: Grid) -> Iterator[tuple[Position, str]]:
    for (row, column), number_format in (_xls_formats if kind == "xls" else _xlsx_formats)(content, sheet):
        value = _value_at(grid, (row, column))
        if isinstance(value, datetime.date):
            if shown := shown_date(value, number_format):
                yield (row, column), shown
        elif isinstance(value, int | float) and has_format(value):
            yield (row, column), shown_number(value, number_format)


def shown_in_open_document(cells: list[OpenCell], grid: Grid) -> Iterator[tuple[Position, str]]:
    """Such a file holds each cell's text. As for Excel, a whole date or a rounded number is read by its value."""
    for position, text, _ in cells:
        value = _value_at(grid, position)
        if isinstance(value, datetime.date):
            if len(re.findall(r"\w+", text)) < len("ymd"):
                yield position, text
        elif isinstance(value, int | float) and has_format(value):
            yield position, text if _has_all_digits(text, value) else shown_number(value, "0%" if "%" in text else "0")


def open_document_cells(content: bytes, sheet: str, grid: Grid) -> Iterator[OpenCell]:
    document = ElementTree.fromstring(zipfile.ZipFile(io.BytesIO(content)).read("content.xml"))
    table = next(each for each in document.iter(f"{_TABLE}table") if each.get(f"{_TABLE}name") == sheet)
    for rows, row in _repeated(table.iter(f"{_TABLE}table-row"), "rows", len(grid)):
        for columns, cell in _repeated(iter(row), "columns", len(grid[0])):
            if text := "\n".join("".join(each.itertext()) for each in cell.findall(_PARAGRAPH)):
                spanned = int(cell.get(f"{_TABLE}number-rows-spanned", 1))
                yield from (OpenCell(position, text, spanned) for position in product(rows, columns))


def _repeated(
    elements: Iterator[ElementTree.Element], what: str, limit: int
) -> Iterator[tuple[range, ElementTree.Element]]:
    """Equal rows or cells in a row are stored once."""
    start = 0
    for element in elements:
        end = start + int(element.get(f"{_TABLE}number-{what}-repeated", 1))
        yield range(start, min(end, limit)), element
        start = end


def _has_all_digits(text: str, value: float) -> bool:
    digits = re.sub(r"[^\d.]", "", text.replace(",", "."))
    if not re.fullmatch(r"\d*\.?\d+", digits):
        return False
    return f"{float(digits):.15g}" == f"{abs(value) * (100 if '%' in text else 1):.15g}"


def _value_at(grid: Grid, position: Position) -> object:
    row, column = position
    return grid[row][column] if row < len(grid) and column < len(grid[row]) else None


def _xlsx_formats(content: bytes, sheet: str) -> list[tuple[Position, str]]:
    # Imported here to keep the other formats quick to start.
    import openpyxl

    with warnings.catch_warnings():
        # They are about the parts of a workbook that it would lose in saving.
        warnings.simplefilter("ignore", UserWarning)
        with closing(openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)) as workbook:
            cells = workbook[sheet]
            # Some programs write a wrong size.
            cells.reset_dimensions()
            filled = (cell for row in cells.iter_rows() for cell in row if has_format(cell.value))
            return [((cell.row - 1, cell.column - 1), cell.number_format) for cell in filled]


def _xls_formats(content: bytes, sheet: str) -> list[tuple[Position, str]]:
    import xlrd

    workbook = xlrd.open_workbook(file_contents=content, formatting_info=True, logfile=io.StringIO())
    cells = workbook.sheet_by_name(sheet)
    formats = [workbook.format_map[style.format_key].format_str or "General" for style in workbook.xf_list]
    return [(at, formats[cells.cell_xf_index(*at)]) for at in product(range(cells.nrows), range(cells.ncols))]

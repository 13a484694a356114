"""A table's header, if it has one, and its columns by name or number."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

from ..errors import InputError
from .headers import canonical
from .layout import HEADER_SEARCH_ROWS
from .records import clean
from .table import Row, Table

# Ids and relations repeat from row to row.
clean_cell = lru_cache(maxsize=1 << 17)(clean)


def squeezed(header: str) -> str:
    return canonical(header).replace(" ", "")


@dataclass
class Headed:
    """`header` is empty where the table has none."""

    name: str
    header: list[str]
    rows: list[Row]
    rows_above: list[Row]

    @classmethod
    def of(cls, table: Table, is_header: Callable[[list[str]], bool]) -> Headed:
        """`is_header` gets the squeezed cells of each of the first rows."""
        for at, row in enumerate(table.rows[:HEADER_SEARCH_ROWS]):
            header = [row.text(position).strip() for position in range(len(row.cells))]
            if table.has_header or is_header(list(map(squeezed, header))):
                return cls(table.name, header, table.rows[at + 1 :], table.rows[:at])
        start = next((at for at, row in enumerate(table.rows[:HEADER_SEARCH_ROWS]) if row.width > 1), 0)
        return cls(table.name, [], table.rows[start:], table.rows[:start])

    @property
    def width(self) -> int:
        widths = sorted(row.width for row in self.rows[:1000])
        return len(self.header) or widths[len(widths) // 2]

    def find(self, names: Iterable[str]) -> int | None:
        """The column with the first of these squeezed names that the header has."""
        header = list(map(squeezed, self.header))
        return next((header.index(name) for name in names if name in header), None)

    def named_by(self, flag: str, column: str) -> int:
        if (at := self.find([squeezed(column)])) is not None:
            return at
        if column.isdecimal() and 1 <= int(column) <= self.width:
            return int(column) - 1
        has = ", ".join(self.header) or f"{self.width} columns and no such header"
        raise InputError(f"--{flag}: {self.name} has no column {column!r} (it has: {has})")

    def label(self, position: int) -> str:
        return self.header[position] if self.header else f"column {position + 1}"

    def values(self, position: int | None) -> list[str]:
        return [clean_cell(row.text(position)) for row in self.rows]

    def check_widths(self) -> None:
        width = self.width
        for row in self.rows:
            row.check_fits(width, self.name)

    def describe(self, roles: dict[str, int]) -> dict[str, object]:
        return {
            "has_header": bool(self.header),
            "columns": {role: self.label(at) for role, at in roles.items()},
            "ignored_columns": [
                self.label(at) for at in range(self.width) if at not in roles.values() and self.label(at)
            ],
        }

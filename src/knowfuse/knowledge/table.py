"""Rows of text, whichever format they came from."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError
from .limits import MOST_COLUMNS
from .records import CHINESE

_DITTO_MARKS = {'"', "〃", "”", "″", "同上"}
_RULE = re.compile(":?--+:?|:-:?|-:")


@dataclass(slots=True)
class Row:
    """A cell is a list of texts: none if it is empty, several if the format has lists."""

    place: str
    cells: list[list[str]]

    @classmethod
    def of(cls, place: str, values: Iterable[Any]) -> Row:
        return cls(place, [texts_of(value) for value in values])

    @property
    def width(self) -> int:
        """The number of cells up to the last one that is filled."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1]), 0)

    def check_fits(self, columns: int, source: str) -> None:
        if self.width > columns:
            raise InputError(
                f"{source}, {self.place}: {self.width} cells where the table has {columns} columns; "
                'put "quotes" around a cell that contains the separator, or name another with --delimiter'
            )

    def check_no_ditto(self, positions: Iterable[int], source: str) -> None:
        for cell in filter(None, map(self.items, positions)):
            if cell[0].strip() in _DITTO_MARKS:
                raise InputError(
                    f"{source}, {self.place}: a cell holds only the ditto mark {cell[0].strip()}; write its value out"
                )

    def items(self, position: int | None) -> list[str]:
        return self.cells[position] if position is not None and position < len(self.cells) else []

    def text(self, position: int | None) -> str:
        items = self.items(position)
        if len(items) == 1:
            return items[0]
        return ("、" if any(map(CHINESE.search, items)) else "; ").join(items)


_EMPTY = Row("", [])


@dataclass
class Table:
    """With `has_header` the first row holds the column names. Without, that remains to be found out.

    `records` are the objects that the rows were made from, if they were, with their places. `all_rows` has the empty
    rows too.
    """

    name: str
    rows: list[Row]
    has_header: bool = False
    details: dict[str, object] = field(default_factory=dict)
    records: list[tuple[str, Mapping[Any, Any]]] = field(default_factory=list)
    all_rows: list[Row] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        filled = [row for row in self.rows if row.width]
        decoration = None if self.has_header else _decoration(filled)
        # Dashes with no separator beside them may be a text to ask about.
        self.all_rows = [row for row in self.rows if row is not decoration or len(row.cells) == 1]
        self.rows = [row for row in filled if row is not decoration]
        if not self.rows:
            raise InputError(f"{self.name}: it is empty")
        _check_width(self.name, max(row.width for row in self.rows))

    @classmethod
    def of_mappings(cls, name: str, mappings: Iterable[tuple[str, Mapping[Any, Any]]]) -> Table:
        """A table from (place, record) pairs. Records need not have the same keys."""
        records = list(mappings)
        flat = [(place, part) for place, mapping in records for part in _unnest(mapping)]
        keys = list(dict.fromkeys(key for _, mapping in flat for key in mapping))
        _check_width(name, len(keys))
        rows = [Row.of(place, map(mapping.get, keys)) for place, mapping in flat]
        return cls(name, [Row.of("header", keys), *rows], has_header=True, records=records)


def _decoration(rows: list[Row]) -> Row | None:
    """The 0, 1, 2 that pandas writes above columns with no names, or the dashes below Markdown's header."""
    first, second = ([text.strip() for cell in row.cells for text in cell] for row in [*rows, _EMPTY, _EMPTY][:2])
    if len(first) > 1 and first == list(map(str, range(len(first)))) and not all(map(str.isdecimal, second)):
        return rows[0]
    return rows[1] if is_rule(second) else None


def is_rule(cells: Iterable[str]) -> bool:
    """Whether these are the dashes below the header of a Markdown table."""
    filled = list(filter(None, map(str.strip, cells)))
    return bool(filled) and all(map(_RULE.fullmatch, filled))


def is_rule_line(line: str) -> bool:
    return "|" in line and is_rule(line.split("|"))


def _check_width(name: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"{name}: has over {MOST_COLUMNS:,} columns or keys; check the format and --delimiter")


def _unnest(mapping: Mapping[Any, Any]) -> Iterator[Mapping[Any, Any]]:
    """A word with a list of sense objects becomes one row per sense."""
    for key, value in mapping.items():
        if key in ("senses", "definitions", "meanings", "释义", "义项") and _is_list_of_objects(value):
            outer = {name: other for name, other in mapping.items() if name != key}
            for inner in value:
                yield from _unnest({**outer, **inner})
            return
    yield mapping


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, Mapping) for item in value)


def texts_of(value: Any) -> list[str]:
    """A value as the user would see it in a cell."""
    if isinstance(value, str):
        return [value] if value.strip() else []
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple | set):
        return [text for item in value for text in texts_of(item)]
    if value is None or value != value:
        return []
    if isinstance(value, bytes):
        return texts_of(value.decode())
    if isinstance(value, float) and value.is_integer():
        return [str(int(value))]
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return [str(value.date())]
    return [str(value)]

"""What a task's reader gives, whichever format it reads."""

from __future__ import annotations

import ast
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError
from ..knowledge.limits import check_value
from ..knowledge.records import clean
from ..knowledge.skips import Skips
from ..knowledge.table import texts_of

Rows = list[tuple[str, Mapping[str, Any]]]


@dataclass
class Records:
    """Each row is its place in the file and its values by column. A file without a header has numbers for names.

    `others` are the places of those rows, with the reason, that are of no task that we can train.
    """

    name: str
    rows: Rows = field(default_factory=list)
    skips: Skips = field(default_factory=Skips)
    has_header: bool = True
    others: dict[str, str] = field(default_factory=dict)

    @property
    def header(self) -> list[str]:
        return list(dict.fromkeys(name for _, row in self.rows for name in row))

    def values(self, column: str | None) -> list[Any]:
        """The column's cells that are not missing."""
        return [cell for _, row in self.rows if column and (cell := row.get(column)) is not None]


def text_of(value: Any) -> str:
    """A field's text, or that of its parts in a row. Line breaks stay, since they end sentences."""
    lines = (line for text in texts_of(value) for line in text.splitlines())
    return "\n".join(filter(None, map(clean, lines)))


def is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0


def is_nested(cell: Any) -> bool:
    return isinstance(cell, Mapping) or is_list(cell)


def unpacked(cell: Any) -> Any:
    """A list or an object that was saved in a cell of text, as JSON or as pandas writes it. Any other cell as it is."""
    if isinstance(cell, str) and cell.strip()[:1] + cell.strip()[-1:] in ("[]", "{}"):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                check_value(value := parse(cell.strip()), "the cell")
                return value
    return cell


def offset_of(cell: Any, place: str) -> int:
    if not (text := text_of(cell).removesuffix(".0")).removeprefix("-").isdecimal():
        raise InputError(f"{place}: the offset {text!r} is not a whole number")
    return int(text)

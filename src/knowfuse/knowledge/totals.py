"""The row of sums that a spreadsheet often has below its data."""

from __future__ import annotations

import math

from .decimals import is_number, number_in
from .headers import canonical
from .table import Row

TOTALS = "row of totals"
_NAMES = ("total", "totals", "grand total", "sum", "average", "mean", "合计", "总计", "平均", "合計", "總計")


def totals_row(rows: list[Row]) -> Row | None:
    """The last row, if it is called so and one of its numbers is the sum or the mean of those above it."""
    if len(rows) < 3:
        return None
    last, columns = rows[-1], range(rows[-1].width)
    texts = [last.text(at).strip() for at in columns]
    words = [text for text in texts if text and not is_number(text)]
    if len(words) != 1 or canonical(words[0]) not in _NAMES:
        return None
    is_summed = any(_sums_up(texts[at], [row.text(at).strip() for row in rows[:-1]]) for at in columns)
    return last if is_summed else None


def _sums_up(cell: str, above: list[str]) -> bool:
    numbers = [number for number in map(number_in, above) if number is not None]
    if not numbers or (value := number_in(cell)) is None:
        return False
    return any(math.isclose(value, each, abs_tol=0.005) for each in (sum(numbers), sum(numbers) / len(numbers)))

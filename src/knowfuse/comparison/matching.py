"""How much of a task the knowledge is about."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..knowledge.entities import MentionFinder
from ..tasks.items import Item

ROWS_LOOKED_AT = 10_000
LOW = 0.05


def match_rate(names: Iterable[str], rows: Sequence[Item]) -> float:
    """The share of the rows that mention one of the names."""
    finder = MentionFinder((name, 0) for name in names)
    sample = rows[:: 1 + len(rows) // ROWS_LOOKED_AT]
    return sum(bool(finder.find("\n".join([row.text, row.pair, *row.options]))) for row in sample) / len(sample)


def about_matches(rate: float) -> str:
    warning = " That is so few that the knowledge has little to help with; check its language and its names."
    return f"A name from the knowledge occurs in {rate:.1%} of the training rows." + warning * (rate < LOW)

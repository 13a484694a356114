"""How much of a task the knowledge is about."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from ahocorasick_rs import AhoCorasick

from ..knowledge.records import CHINESE
from ..tasks.items import Item

ROWS_LOOKED_AT = 10_000
LOW = 0.05
_WORD = re.compile(r"\w+")


def match_rate(names: Iterable[str], rows: Sequence[Item]) -> float:
    """The share of the rows that have one of the names, as whole words and in any case."""
    finder = AhoCorasick(filter(str.strip, set(map(_as_words, names))))
    sample = rows[:: 1 + len(rows) // ROWS_LOOKED_AT]
    texts = (_as_words(" ".join([row.text, row.pair, *row.options])) for row in sample)
    return sum(bool(finder.find_matches_as_indexes(text)) for text in texts) / len(sample)


def about_matches(rate: float) -> str:
    warning = " That is so few that the knowledge has little to help with; check its language and its names."
    return f"A name from the knowledge occurs in {rate:.1%} of the training rows." + warning * (rate < LOW)


def _as_words(text: str) -> str:
    """With a space on both sides of each word, and of each Chinese character."""
    words = _WORD.findall(CHINESE.sub(r" \g<0> ", text.casefold()))
    return f" {' '.join(words)} "

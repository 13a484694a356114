"""Markdown in which users' text stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

_MARKUP = re.compile(r"[\\`*\[\]<>|#&~$!@{}]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def markdown_table(headers: Sequence[str], rows: Iterable[Sequence[str]], numbers_from: int) -> str:
    """Columns from `numbers_from` on are aligned right."""
    rule = ["---" if at < numbers_from else "--:" for at in range(len(headers))]
    lines = [list(map(escaped, headers)), rule, *(list(map(escaped, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)

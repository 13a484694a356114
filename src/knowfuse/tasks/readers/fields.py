from __future__ import annotations

from typing import Any

from ...knowledge.records import clean
from ...knowledge.table import texts_of


def text_of(value: Any) -> str:
    """A field's text, or that of its parts in a row. Line breaks stay, since they end sentences."""
    lines = (line for text in texts_of(value) for line in text.splitlines())
    return "\n".join(filter(None, map(clean, lines)))

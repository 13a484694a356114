"""The Chinese STS-B: `id||sentence||sentence||score`, with no header."""

from __future__ import annotations

from ...errors import InputError
from ..records import Records

_COLUMNS = ("id", "sentence1", "sentence2", "score")


def is_stsb(lines: list[str]) -> bool:
    """Two pipes in a row are also an empty cell of a table with single ones."""
    first = [line.split("||") for line in lines[:50] if line.strip()]
    return 2 * sum(len(cells) == len(_COLUMNS) and "|" not in "".join(cells) for cells in first) > len(first)


def read_stsb(name: str, lines: list[str]) -> Records:
    records = Records(name)
    for number, line in enumerate(lines, 1):
        if len(cells := line.split("||")) == len(_COLUMNS):
            records.rows.append((f"line {number}", dict(zip(_COLUMNS, cells, strict=True))))
        elif line.strip():
            raise InputError(f"{name}, line {number}: expected id||sentence||sentence||score")
    return records

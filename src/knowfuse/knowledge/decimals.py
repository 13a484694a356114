"""A number in a cell, with a decimal point or comma, or as a percentage."""

from __future__ import annotations

import re

_NUMBER = re.compile(r"(-?\d*[.,]?\d+)(\s*%)?")


def number_in(cell: str) -> float | None:
    """50% is 0.5, as a spreadsheet has it. None for a cell that holds anything else."""
    if not (found := _NUMBER.fullmatch(cell)):
        return None
    return float(found[1].replace(",", ".")) / (100 if found[2] else 1)


def is_number(cell: str) -> bool:
    return number_in(cell) is not None

"""Limits on input, far above real use, so that a wrong file is refused at once and does not fill the memory."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..errors import InputError

LONGEST_CELL = 1_000_000
DEEPEST_NESTING = 50
MOST_COLUMNS = 10_000
MOST_SENSES = 1_000
MOST_NAMES = 1_000_000
MOST_TERM_CANDIDATES = 1_000
# Unpacked. Corpora and UMLS are streamed, and have no such limit.
LARGEST_FILE = 2**31


def too_long(place: str) -> InputError:
    return InputError(f"{place}: a cell or line of over {LONGEST_CELL:,} characters; check the format, or split it")


def check_value(value: Any, place: str, longest: float = LONGEST_CELL, most_parts: float = float("inf")) -> None:
    """For what JSON, YAML or a table in memory gives."""
    level, parts = [value], 0
    for _ in range(DEEPEST_NESTING + 1):
        below: list[Any] = []
        for each in level:
            if isinstance(each, str):
                if len(each) > longest:
                    raise too_long(place)
            elif isinstance(each, bytes):
                if each.decode(errors="ignore").encode() != each:
                    raise InputError(f"{place}: a cell holds bytes that are no UTF-8 text; decode or drop its column")
            elif isinstance(each, list | tuple | Mapping):
                below += [*each, *each.values()] if isinstance(each, Mapping) else each
                if (parts := parts + len(each)) > most_parts:
                    raise InputError(f"{place}: has over {most_parts:,} values")
        if not (level := below):
            return
    raise InputError(f"{place}: is nested too deeply, over {DEEPEST_NESTING} levels")

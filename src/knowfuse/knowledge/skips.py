"""The account of rows that were read and not used."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

PLACES_SHOWN = 3


@dataclass
class Skips:
    counts: Counter[str] = field(default_factory=Counter)
    first_places: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, reason: str, place: str) -> None:
        self.add_rows(reason, [place], str)

    def add_rows(self, reason: str, rows: Sequence[Any] | Any, place_of: Callable[[Any], str]) -> None:
        """`rows` may be millions, so only the first are given a place."""
        if len(rows):
            self.counts[reason] += len(rows)
            self.first_places[reason] += map(place_of, rows[: PLACES_SHOWN - len(self.first_places[reason])])

    def extend(self, other: Skips) -> None:
        self.counts.update(other.counts)
        for reason, places in other.first_places.items():
            self.first_places[reason] = (self.first_places[reason] + places)[:PLACES_SHOWN]

    def summary(self, used: int) -> dict[str, Any]:
        return {
            "read": used + self.counts.total(),
            "used": used,
            "skipped": dict(self.counts),
            "first_skipped": dict(self.first_places),
        }

    def __str__(self) -> str:
        return ", ".join(f"{reason}: {count:,}" for reason, count in self.counts.items())

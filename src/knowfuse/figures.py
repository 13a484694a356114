"""Figures as reports and cards show them. Scores are points, from 0 to 100."""

from __future__ import annotations

from collections.abc import Sequence


def duration(seconds: float) -> str:
    for unit, size, least in (("days", 86400, 2), ("hours", 3600, 1.5), ("minutes", 60, 1.5)):
        if (count := seconds / size) >= least:
            return f"{count:,.{int(count < 10)}f} {unit}"
    return f"{seconds:.{int(seconds < 10)}f} seconds"


def points(value: float, signed: bool = False) -> str:
    return f"{round(100 * value, 1) + 0:{'+' if signed else ''}.1f}"


def span(interval: Sequence[float] | None, signed: bool = False) -> str:
    return " to ".join(points(end, signed) for end in interval) if interval else "-"


def probability(p: float | None) -> str:
    return "-" if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"

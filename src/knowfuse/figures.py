"""Figures as reports and cards show them. Scores are points, from 0 to 100."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

_METRICS = {"spearman": "Spearman", "accuracy": "accuracy", "auc": "AUC", "mrr": "MRR", "hits_at_10": "hits@10"}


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


def score_table(report: Mapping[str, Any]) -> tuple[list[str], list[list[str]]]:
    """The headers and rows for the `scores` of static vectors, without the columns that none has."""
    is_trained = any(step["family"] == "train" for step in report.get("history", ())[-1:])
    titles = {"baseline": "no model", "before": "control" if is_trained else "before", "after": "after"}
    shown = [key for key in titles if key == "after" or any(each[key] is not None for each in report["scores"])]
    rows = [
        [
            each["name"],
            _METRICS[each["metric"]] + (f" among {each['candidates']:,}" if "candidates" in each else ""),
            f"{each['n']:,}" + f" of {each['total']:,}" * (each["n"] != each["total"]),
            *("-" if each[key] is None else points(each[key]) for key in shown),
            *[span(each["gain_interval"], signed=True)] * ("before" in shown),
        ]
        for each in report["scores"]
    ]
    figures = (
        ["score"] if shown == ["after"] else [*map(titles.__getitem__, shown), *["gain, 95%"] * ("before" in shown)]
    )
    return ["test", "measure", "questions", *figures], rows

"""A row of a report's `scores`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

RESAMPLES = 1000
FEWEST_FOR_INTERVAL = 10
Score = dict[str, Any]


def score(
    name: str,
    metric: str,
    before: np.ndarray | None,
    after: np.ndarray,
    total: int | None = None,
    baseline: float | None = None,
    statistic: Callable[[np.ndarray], float] = lambda values: values.mean(),
) -> Score:
    """`before` and `after` have a row for each question that could be asked, of the `total` that there are.

    `gain_interval` is the 95% interval of the difference, from resampling the questions.
    """

    def figure(values: np.ndarray | None) -> float | None:
        value = float(statistic(values)) if values is not None and len(values) else np.nan
        return value if np.isfinite(value) else None

    interval = None
    if before is not None and len(after) >= FEWEST_FOR_INTERVAL:
        random = np.random.default_rng(0)
        resamples = (random.integers(len(after), size=len(after)) for _ in range(RESAMPLES))
        gains = np.array([statistic(after[rows]) - statistic(before[rows]) for rows in resamples])
        interval = np.quantile(gains, [0.025, 0.975]).tolist() if np.isfinite(gains).all() else None
    return {
        "name": name,
        "metric": metric,
        "n": len(after),
        "total": len(after) if total is None else total,
        "baseline": baseline,
        "before": figure(before),
        "after": figure(after),
        "gain_interval": interval,
    }


def reciprocal_ranks(scores: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Of each row's right column. Equal scores share their mean rank, and minus infinity marks no candidate."""
    own = scores[np.arange(len(scores)), right][:, None]
    return 1 / ((scores > own).sum(1) + ((scores == own).sum(1) + 1) / 2)


def chance_of(candidates: int) -> float:
    """The mean reciprocal rank of a random order."""
    return float((1 / np.arange(1, candidates + 1)).mean()) if candidates else 0.0

"""A row of a report's `scores`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from ...figures import BEFORE_HELD_OUT

RESAMPLES = 1000
FEWEST_FOR_INTERVAL = 10
BEFORE = "the_vectors_without_this_step"
Score = dict[str, Any]


def score(
    name: str,
    metric: str,
    before: np.ndarray | None,
    after: np.ndarray,
    total: int | None = None,
    no_model: Mapping[str, np.ndarray | float] | None = None,
    statistic: Callable[[np.ndarray], float] = lambda values: values.mean(),
    model: str = BEFORE_HELD_OUT,
) -> Score:
    """`before` and `after` have a row for each question that could be asked, of the `total` that there are.

    `before` is of the vectors that a user has without this step, and never of random ones. `no_model` has the same
    for chance, frequencies and lookups, or one value for all questions. The `gain` is over the best of all these, and
    `gain_interval` is its 95% interval from resampling the questions. `model` says which vectors `after` is of.
    """

    def figure(values: np.ndarray | None) -> float | None:
        value = float(statistic(values)) if values is not None and len(values) else np.nan
        return value if np.isfinite(value) else None

    untrained = {key: np.broadcast_to(values, after.shape) for key, values in (no_model or {}).items()}
    baseline = max(_known(map(figure, untrained.values())), default=None)
    if before is not None:
        untrained[BEFORE] = before
    means = {key: mean for key, values in untrained.items() if (mean := figure(values)) is not None}
    to_beat = max(means, key=means.__getitem__, default=None)
    gain, interval, trained = None, None, figure(after)
    if to_beat and trained is not None:
        gain = trained - means[to_beat]
        interval = _interval(after, untrained[to_beat], statistic)
    return {
        "name": name,
        "metric": metric,
        "n": len(after),
        "total": len(after) if total is None else total,
        "model": model,
        "baseline": baseline,
        "before": figure(before),
        "after": trained,
        "baselines": means,
        "to_beat": to_beat,
        "gain": gain,
        "gain_interval": interval,
    }


def _known(values: Iterable[float | None]) -> list[float]:
    return [each for each in values if each is not None]


def _interval(after: np.ndarray, other: np.ndarray, statistic: Callable[[np.ndarray], float]) -> list[float] | None:
    if len(after) < FEWEST_FOR_INTERVAL:
        return None
    random = np.random.default_rng(0)
    resamples = (random.integers(len(after), size=len(after)) for _ in range(RESAMPLES))
    gains = np.array([statistic(after[rows]) - statistic(other[rows]) for rows in resamples])
    return np.quantile(gains, [0.025, 0.975]).tolist() if np.isfinite(gains).all() else None


def reciprocal_ranks(scores: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Of each row's right column. Equal scores share their mean rank, and minus infinity marks no candidate."""
    own = scores[np.arange(len(scores)), right][:, None]
    return 1 / ((scores > own).sum(1) + ((scores == own).sum(1) + 1) / 2)


def chance_of(candidates: int) -> float:
    """The mean reciprocal rank of a random order."""
    return float((1 / np.arange(1, candidates + 1)).mean()) if candidates else 0.0

"""Means with 95% intervals, for questions that come in groups and so are not independent."""

from __future__ import annotations

from typing import Any

import numpy as np

RESAMPLES = 2000


def estimate(values: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
    """The weighted mean, and its interval from resampling whole groups. Under ten groups say too little for one."""
    _, numbers = np.unique(groups, return_inverse=True)
    sums, sizes = np.bincount(numbers, values * weights), np.bincount(numbers, weights)
    interval = None
    if len(sums) >= 10:
        random = np.random.default_rng(0)
        resamples = (random.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
        interval = np.quantile([sums[drawn].sum() / sizes[drawn].sum() for drawn in resamples], [0.025, 0.975]).tolist()
    return {"value": float(sums.sum() / sizes.sum()), "interval": interval}

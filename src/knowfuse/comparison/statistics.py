"""How sure a mean score or a difference is. Both the seeds and the test rows could have been others.

A t-test over seeds alone takes the test set for the whole world, and calls an arm better that was lucky in its rows.
So the variance of a mean has two parts: the seeds', which shrinks with more seeds, and the rows', which does not.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import stdtrit

RESAMPLES = 1000
FEWEST_GROUPS = 10
POWER = 0.8
MOST_SEEDS = 1000
SMALLEST_P = 1e-12


@dataclass
class Scores:
    """One score per seed, and `(seeds, resamples)` of them. Two arms with the same seeds and rows subtract."""

    by_seed: np.ndarray
    resampled: np.ndarray
    groups: int

    def __sub__(self, other: Scores) -> Scores:
        return Scores(self.by_seed - other.by_seed, self.resampled - other.resampled, self.groups)


class Resampler:
    """Draws the test set again, by whole groups of rows. Every arm and seed gets the same draws."""

    def __init__(self, groups: Sequence[Hashable]) -> None:
        numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
        self.count, rows = len(numbers), np.arange(len(groups))
        self.membership = sparse.csr_array((np.ones(len(rows)), ([numbers[group] for group in groups], rows)))
        draws = np.random.default_rng(0).multinomial(self.count, np.full(self.count, 1 / self.count), RESAMPLES)
        self.draws = np.ascontiguousarray(draws.T, dtype=float)

    def scores(self, metric: Any, name: str, tallies: Sequence[Any]) -> Scores:
        """From each seed's tally of a `TalliedMetric`."""
        by_seed = [metric.scores(tally.sum(axis=0))[name] for tally in tallies]
        resampled = [metric.scores((self.membership @ tally).T @ self.draws)[name] for tally in tallies]
        return Scores(np.array(by_seed), np.array(resampled), self.count)


@dataclass
class Estimate:
    """`seed_variance` is that of one seed's score on this test set, and `row_variance` that of all seeds' mean."""

    mean: float
    seed_variance: float
    row_variance: float
    seeds: int
    groups: float

    @classmethod
    def of(cls, scores: Scores) -> Estimate:
        seeds, mean = len(scores.by_seed), float(scores.by_seed.mean())
        over_rows = float(scores.resampled.mean(0).var(ddof=1))
        if seeds == 1:
            return cls(mean, 0.0, over_rows, seeds, scores.groups)
        # What each seed gets right by chance shows in both parts, and belongs to the seeds'. It is also their floor.
        by_chance = float((scores.resampled - scores.by_seed[:, None]).var(0, ddof=1).mean())
        over_seeds = max(float(scores.by_seed.var(ddof=1)), by_chance)
        return cls(mean, over_seeds, max(0.0, over_rows - by_chance / seeds), seeds, scores.groups)

    @property
    def is_testable(self) -> bool:
        return self.seeds > 1 and self.groups >= FEWEST_GROUPS

    @property
    def error(self) -> float:
        return math.sqrt(self.seed_variance / self.seeds + self.row_variance)

    def reach(self, tail: float) -> float:
        """How far above its true value the mean falls with the chance `tail`.

        By Cochran and Cox: each part of the variance brings its own t. With Satterthwaite's degrees of freedom, a few
        seeds that agree by luck also count as many, and 7% of equal arms differ at the level of 5%.
        """
        if not self.error:
            return 0.0
        by_seeds = self.seed_variance / self.seeds * -stdtrit(self.seeds - 1, tail)
        by_rows = self.row_variance * -stdtrit(self.groups - 1, tail)
        return float(by_seeds + by_rows) / self.error

    def interval(self, alpha: float, lowest: float = -1.0) -> list[float] | None:
        """Cut to what a score can be, which matters with few seeds."""
        if not self.is_testable:
            return None
        reach = self.reach(alpha / 2)
        return [min(self.mean, max(lowest, self.mean - reach)), max(self.mean, min(1.0, self.mean + reach))]

    @property
    def p_value(self) -> float | None:
        """Two-sided, against a mean of 0."""
        if not self.is_testable:
            return None
        if abs(self.mean) < 1e-12:
            return 1.0
        if abs(self.mean) >= self.reach(SMALLEST_P / 2):
            return SMALLEST_P
        return math.exp(brentq(lambda log_p: self.reach(math.exp(log_p) / 2) - abs(self.mean), math.log(SMALLEST_P), 0))

    def would_tell(self, alpha: float) -> tuple[int, int] | None:
        """The seeds in all, and how many times the test rows, that would show a difference as large as this one.

        More rows are asked for only where seeds alone cannot do. None if it takes more than can be had.
        """
        for times in (1, 2, 3, 5, 10, 20, 50, 100):
            larger = replace(self, row_variance=self.row_variance / times, groups=self.groups * times)
            if enough := next((seeds for seeds in _seed_counts(self.seeds, times) if larger._tells(seeds, alpha)), 0):
                return enough, times
        return None

    def _tells(self, seeds: int, alpha: float) -> bool:
        then = replace(self, seeds=seeds)
        return abs(self.mean) > then.reach(alpha / 2) + then.reach(1 - POWER)


def _seed_counts(now: int, times: int) -> list[int]:
    """With the same test set there must be at least one more. Large counts are round, as they are rough."""
    counts = [*range(2, 31), *range(35, 101, 5), *range(150, MOST_SEEDS + 1, 50)]
    return [count for count in sorted({now, *counts}) if count >= now + (times == 1)]


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected so that the chance of any false finding among them stays under the level that they are held to."""
    corrected, highest = [0.0] * len(p_values), 0.0
    for rank, at in enumerate(np.argsort(p_values, kind="stable")):
        corrected[at] = highest = min(1.0, max(highest, (len(p_values) - rank) * p_values[at]))
    return corrected

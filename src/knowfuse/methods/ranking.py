"""Scoring rankings, for the model and for the baselines alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np


@dataclass(frozen=True)
class Outcome:
    """How one question went. Ties count as a fair draw would, so a predictor that says nothing scores chance."""

    hit: float
    rank: float
    top: int

    @classmethod
    def of(cls, scores: np.ndarray, right: Sequence[int]) -> Outcome:
        """Any of the `right` candidates will do."""
        best = scores[list(right)].max()
        above, tied = int((scores > best).sum()), int((scores == best).sum())
        tied_right = int((scores[list(right)] == best).sum())
        return cls(0.0 if above else tied_right / tied, above + (tied + 1) / (tied_right + 1), int(scores.argmax()))


def accuracy(outcomes: Sequence[Outcome]) -> float:
    return fmean(outcome.hit for outcome in outcomes)


def rank_figures(outcomes: Sequence[Outcome]) -> dict[str, float]:
    return {
        "accuracy": accuracy(outcomes),
        "top_10": fmean(outcome.rank <= 10 for outcome in outcomes),
        "mrr": fmean(1 / outcome.rank for outcome in outcomes),
        "median_rank": median(outcome.rank for outcome in outcomes),
    }

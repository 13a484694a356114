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
    def of(cls, scores: np.ndarray, right: int) -> Outcome:
        above, tied = int((scores > scores[right]).sum()), int((scores == scores[right]).sum())
        return cls(0.0 if above else 1 / tied, above + (tied + 1) / 2, int(scores.argmax()))


def accuracy(outcomes: Sequence[Outcome]) -> float:
    return fmean(outcome.hit for outcome in outcomes)


def rank_figures(outcomes: Sequence[Outcome]) -> dict[str, float]:
    return {
        "accuracy": accuracy(outcomes),
        "top_10": fmean(outcome.rank <= 10 for outcome in outcomes),
        "mrr": fmean(1 / outcome.rank for outcome in outcomes),
        "median_rank": median(outcome.rank for outcome in outcomes),
    }

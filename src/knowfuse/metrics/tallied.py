from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import datasets
import evaluate
import numpy as np


class TalliedMetric(evaluate.Metric):
    """A metric whose scores follow from sums over the rows, so that a resampled test set costs one matrix product."""

    prediction_type: ClassVar[Any]
    reference_type: ClassVar[Any]

    def tally(self, predictions: Sequence[Any], references: Sequence[Any]) -> Any:
        """`(rows, counts)`, dense or sparse."""
        raise NotImplementedError

    def scores(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        """Each score, from `(counts,)` sums of the tally; or one per resample, from `(counts, resamples)`."""
        raise NotImplementedError

    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features({"predictions": self.prediction_type, "references": self.reference_type})
        return evaluate.MetricInfo(description=self.__doc__, citation="", features=features)

    def _compute(self, predictions: Sequence[Any], references: Sequence[Any]) -> dict[str, float]:
        totals = self.tally(predictions, references).sum(axis=0)
        return {name: float(score) for name, score in self.scores(totals).items()}


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """0 where the whole is."""
    return part / np.where(whole > 0, whole, np.inf)


def precision_recall_f1(hits: np.ndarray, predicted: np.ndarray, expected: np.ndarray) -> dict[str, np.ndarray]:
    return {
        "precision": ratio(hits, predicted),
        "recall": ratio(hits, expected),
        "f1": ratio(2 * hits, predicted + expected),
    }

from __future__ import annotations

from collections.abc import Sequence

import datasets
import numpy as np

from .tallied import TalliedMetric, precision_recall_f1


class SetScores(TalliedMetric):
    """Micro precision, recall and F1, where each row has a set: of entities, triples or terms. Only equals match."""

    prediction_type = reference_type = datasets.Sequence(datasets.Value("string"))

    def tally(self, predictions: Sequence[Sequence[str]], references: Sequence[Sequence[str]]) -> np.ndarray:
        rows = zip(map(set, predictions), map(set, references), strict=True)
        return np.array([(len(predicted & expected), len(predicted), len(expected)) for predicted, expected in rows])

    def scores(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        return precision_recall_f1(*totals)

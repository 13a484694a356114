from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from datasets import Value
from scipy import sparse

from .tallied import TalliedMetric, precision_recall_f1, ratio


class ClassificationScores(TalliedMetric):
    """Accuracy; and precision, recall and F1 as means over the labels that are right or predicted at least once."""

    prediction_type = reference_type = Value("string")

    def tally(self, predictions: Sequence[str], references: Sequence[str]) -> Any:
        labels, numbers = np.unique([predictions, references], return_inverse=True)
        one_hot = sparse.csr_array(sparse.identity(len(labels)))
        predicted, expected = (one_hot[each] for each in numbers.reshape(2, -1))
        return sparse.hstack([predicted * expected, predicted, expected], format="csr")

    def scores(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        hits, predicted, expected = np.split(totals, 3)
        labels_met = (predicted + expected > 0).sum(0)
        by_label = precision_recall_f1(hits, predicted, expected)
        macro = {name: ratio(scores.sum(0), labels_met) for name, scores in by_label.items()}
        return {"accuracy": ratio(hits.sum(0), expected.sum(0)), **macro}

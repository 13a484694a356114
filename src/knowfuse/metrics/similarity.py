from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from datasets import Value
from scipy.stats import rankdata

from .tallied import TalliedMetric, ratio


class SimilarityScores(TalliedMetric):
    """Spearman's correlation, which is 0 for constant scores; and the accuracy of scores rounded to integers."""

    prediction_type = reference_type = Value("float64")

    def tally(self, predictions: Sequence[float], references: Sequence[float]) -> np.ndarray:
        # A resample keeps the ranks of the whole set.
        x, y = (rankdata(scores) - (len(scores) + 1) / 2 for scores in (predictions, references))
        hits = np.rint(predictions) == np.rint(references)
        return np.column_stack([np.ones(len(x)), hits, x, y, x * x, y * y, x * y])

    def scores(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        accuracy, x, y, xx, yy, xy = totals[1:] / totals[0]
        spread = np.sqrt(np.maximum((xx - x * x) * (yy - y * y), 0))
        return {"spearman": ratio(xy - x * y, spread), "accuracy": accuracy}

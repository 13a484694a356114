"""A probe's result: the trained model beside the best that a user gets without training."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..figures import BEFORE_HELD_OUT
from ..intervals import estimate

# For each predictor, by its name, its score on each question.
Scores = Mapping[str, np.ndarray]


def probe_result(
    metric: str,
    after: np.ndarray,
    no_model: Scores,
    backbone: Scores,
    groups: np.ndarray | None = None,
    model: str = BEFORE_HELD_OUT,
    weights: np.ndarray | None = None,
) -> dict[str, Any]:
    """A report's `probe`. Higher scores are better.

    Args:
        metric: What a score measures.
        after: The trained model's score on each question.
        no_model: The scores of chance, frequencies and lookups in the knowledge. The best is `baseline`.
        backbone: The scores of the untouched backbone, for each ordinary way to use it. The best is `before`.
        groups: For questions that are not independent, each one's group.
        model: Which model `after` is of: `BEFORE_HELD_OUT` or `SAVED`.
        weights: How much each question counts, if not all count alike.
    """
    result: dict[str, Any] = {"metric": metric, "n": len(after), "model": model}
    if not len(after):
        return result | dict.fromkeys(("baseline", "before", "after", "to_beat", "gain")) | {"baselines": {}}
    weights = np.ones(len(after)) if weights is None else weights
    untrained = {**no_model, **backbone}
    means = {name: float(np.average(scores, weights=weights)) for name, scores in untrained.items()}
    to_beat = max(means, key=means.__getitem__)
    gains = np.asarray(after, float) - untrained[to_beat]
    return result | {
        "baselines": means,
        "baseline": max((means[name] for name in no_model), default=None),
        "before": max((means[name] for name in backbone), default=None),
        "after": float(np.average(after, weights=weights)),
        "to_beat": to_beat,
        "gain": estimate(gains, weights, np.arange(len(gains)) if groups is None else groups),
    }

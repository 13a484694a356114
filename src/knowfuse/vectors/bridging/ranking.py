"""The scores that alignments and text encoders share."""

from __future__ import annotations

import numpy as np

from ..scores.rows import Score, reciprocal_ranks, score
from .evidence import Passages


def relation_score(scores: np.ndarray, held: Passages, trained: Passages) -> Score:
    """`scores` are `(passages, relations)`. The baseline ranks the relations by their frequency."""
    right, counts = held.about[:, 1], np.bincount(trained.about[:, 1], minlength=scores.shape[1])
    no_model = {"frequency": reciprocal_ranks(np.tile(counts, (len(right), 1)), right)}
    name = "relations of held-out entities, from a sentence"
    return score(name, "mrr", None, reciprocal_ranks(scores, right), no_model=no_model)

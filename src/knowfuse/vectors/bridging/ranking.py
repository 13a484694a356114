"""The scores that alignments and text encoders share."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..scores.rows import Score, reciprocal_ranks, score
from .evidence import Passages


def relation_score(scores: Sequence[np.ndarray], held: Passages, trained: Passages) -> Score:
    """`scores` are `(passages, relations)`, before and after. The baseline ranks the relations by their frequency."""
    right, counts = held.about[:, 1], np.bincount(trained.about[:, 1], minlength=scores[0].shape[1])
    baseline = float(reciprocal_ranks(np.tile(counts, (len(right), 1)), right).mean()) if len(right) else None
    before, after = (reciprocal_ranks(each, right) for each in scores)
    return score("relations of held-out entities, from a sentence", "mrr", before, after, baseline=baseline)

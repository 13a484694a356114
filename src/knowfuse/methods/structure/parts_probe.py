"""A probe that needs no text: from its parts alone, how high does a held-out character's own embedding rank?"""

from __future__ import annotations

from statistics import fmean, median
from typing import Any

import torch
from torch.nn import functional

from ...tokenization import StructureTokenizer
from ..ranking import Outcome
from .characters import Characters
from .preparation import part_ids_of

TOP = 100


@torch.no_grad()
def rank_from_parts(model: Any, tokenizer: StructureTokenizer, characters: Characters) -> dict[str, float] | None:
    """By cosine about the centre, among all of the backbone's characters."""
    if not characters.held_out:
        return None
    composer, ids = model.composer, [*characters.held_out.values(), *characters.fitted.values()]
    candidates = functional.normalize(model.get_input_embeddings().weight[ids] - composer.centre)
    scores = composer.sum_of_parts(part_ids_of(characters.held_out, tokenizer).to(model.device)) @ candidates.T
    ranks = [Outcome.of(row, at).rank for at, row in enumerate(scores.float().cpu().numpy())]
    return {f"top_{TOP}": fmean(rank <= TOP for rank in ranks), "median_rank": median(ranks)}


def parts_report(characters: Characters, before: Any, after: Any) -> dict[str, Any]:
    count = len(characters.held_out) + len(characters.fitted)
    return {
        "n": len(characters.held_out),
        "candidates": count,
        "chance": min(1, TOP / count),
        "before": before,
        "after": after,
    }

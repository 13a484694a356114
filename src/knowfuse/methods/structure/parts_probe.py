"""A probe that needs no text: from its parts alone, how high does a held-out character's own embedding rank?"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch.nn import functional

from ...intervals import estimate
from ...tokenization import StructureTokenizer
from ..ranking import Outcome
from .characters import Characters
from .preparation import part_ids_of

TOP = 100


@torch.no_grad()
def rank_from_parts(model: Any, tokenizer: StructureTokenizer, characters: Characters) -> np.ndarray:
    """By cosine about the centre, among all of the backbone's characters: each one's rank."""
    if not characters.held_out:
        return np.zeros(0)
    composer, ids = model.composer, [*characters.held_out.values(), *characters.fitted.values()]
    candidates = functional.normalize(model.get_input_embeddings().weight[ids] - composer.centre)
    scores = composer.sum_of_parts(part_ids_of(characters.held_out, tokenizer).to(model.device)) @ candidates.T
    return np.array([Outcome.of(row, at).rank for at, row in enumerate(scores.float().cpu().numpy())])


def parts_report(characters: Characters, before: np.ndarray, after: np.ndarray, model: str) -> dict[str, Any]:
    """`before` are the ranks by parts that are solved from the backbone's embeddings, which takes no training."""
    count = len(characters.held_out) + len(characters.fitted)
    report = {"n": len(after), "model": model, "candidates": count, "chance": min(1, TOP / count)}
    if not len(after):
        return report | dict.fromkeys(("before", "after", "gain"))
    gains = (after <= TOP).astype(float) - (before <= TOP)
    return report | {
        "before": _figures(before),
        "after": _figures(after),
        "gain": estimate(gains, np.ones(len(gains)), np.arange(len(gains))),
    }


def _figures(ranks: np.ndarray) -> dict[str, float]:
    return {f"top_{TOP}": float((ranks <= TOP).mean()), "median_rank": float(np.median(ranks))}

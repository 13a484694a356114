"""An objective's own questions about what was held out, asked before and after training."""

from __future__ import annotations

from itertools import islice
from random import Random
from typing import Any

import numpy as np
import torch

from ...intervals import estimate
from .encoder import Encoder
from .objective import Example, Objective

BASELINE_SAMPLE = 2000


class Probe:
    """`trained` are the objective's items that are trained on."""

    def __init__(self, objective: Objective, trained: Any) -> None:
        self.objective, self.trained, args = objective, trained, objective.material.args
        self.questions = self._ask(objective.items(objective.material.held_out), args.max_probe_samples)

    @torch.no_grad()
    def run(self, encoder: Encoder, batch_size: int) -> np.ndarray:
        """Each question's hit."""
        starts = range(0, len(self.questions), batch_size)
        batches = (self.objective.hits(encoder, self.questions[at : at + batch_size]) for at in starts)
        return np.array([hit for hits in batches for hit in hits.tolist()], float)

    def report(self, before: np.ndarray, after: np.ndarray) -> dict[str, Any]:
        report = {"metric": self.objective.metric, "n": len(self.questions)}
        if not self.questions:
            return {**report, "baseline": None, "before": None, "after": None, "gain": None}
        return {
            **report,
            "baseline": self.objective.baseline(self.questions, self._ask(self.trained, BASELINE_SAMPLE)),
            "before": float(before.mean()),
            "after": float(after.mean()),
            "gain": estimate(after - before, np.ones(len(after)), np.arange(len(after))),
        }

    def _ask(self, items: Any, count: int) -> list[Example]:
        random = Random(self.objective.material.args.seed)
        drawn = random.sample(range(len(items)), min(len(items), 2 * count))
        return list(islice(filter(None, (self.objective.question(items[at], random) for at in drawn)), count))

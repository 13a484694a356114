"""An objective's own questions about what was held out, for the trained model and for all that needs no training."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from random import Random
from typing import Any

import numpy as np
import torch

from ..gains import Scores, probe_result
from ..untouched import Untouched
from .encoder import Encoder
from .objective import Example, Objective

# Baselines learn from a sample of the trained items. The backbone reads those too, so their tokens are bounded.
BASELINE_SAMPLE, BASELINE_TOKENS = 4000, 64_000


class Probe:
    """`trained` are the objective's items that are trained on."""

    def __init__(self, objective: Objective, trained: Any) -> None:
        self.objective, self.trained, args = objective, trained, objective.material.args
        self.questions = list(self._ask(objective.items(objective.material.held_out), args.max_probe_samples))

    @cached_property
    def solved(self) -> list[Example]:
        """Questions about trained items."""
        return list(self._ask(self.trained, BASELINE_SAMPLE)) if self.questions else []

    @cached_property
    def solved_for_backbone(self) -> list[Example]:
        tokens = np.cumsum([sum(len(row.ids) for row in each.rows) for each in self.solved])
        return self.solved[: tokens.searchsorted(BASELINE_TOKENS) + 1]

    @torch.no_grad()
    def run(self, encoder: Encoder, batch_size: int) -> np.ndarray:
        """Each question's hit."""
        starts = range(0, len(self.questions), batch_size)
        batches = (self.objective.hits(encoder, self.questions[at : at + batch_size]) for at in starts)
        return np.array([hit for hits in batches for hit in hits.tolist()], float)

    @torch.no_grad()
    def run_backbone(self, backbone: Untouched, encoder: Encoder, batch_size: int) -> Scores:
        """Before any training: the hits of each ordinary way to use the backbone."""
        if not self.questions:
            return {}
        found = self.objective.backbone_hits(backbone, encoder, self.questions, self.solved_for_backbone)
        uses = {name: np.asarray(hits, float) for name, hits in found.items()}
        if use := self.objective.own_use(backbone):
            uses[use] = self.run(encoder, batch_size)
        return uses

    def report(self, backbone: Scores, after: np.ndarray, model: str, is_carried: bool) -> dict[str, Any]:
        """With `is_carried`, the measured model has all of the knowledge in its tables, and so a lookup has too."""
        no_model = self._without_model() if self.questions else {}
        if self.objective.is_looked_up(is_carried):
            no_model["lookup"] = np.ones(len(after))
        return probe_result(self.objective.metric, after, no_model, backbone, model=model) | {"is_carried": is_carried}

    def _without_model(self) -> dict[str, np.ndarray]:
        given = self.objective.baseline(self.questions, self.solved)
        if isinstance(given, Mapping):
            return {name: np.asarray(hits, float) for name, hits in given.items()}
        return {"the_objective's_baseline": np.full(len(self.questions), float(given))}

    def _ask(self, items: Sequence[Any], count: int) -> Iterator[Example]:
        random = Random(self.objective.material.args.seed)
        drawn = random.sample(range(len(items)), min(len(items), 2 * count))
        return islice(filter(None, (self.objective.question(items[at], random) for at in drawn)), count)

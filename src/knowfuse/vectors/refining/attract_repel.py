"""Attract-Repel (Mrkšić et al. 2017; eq. 21)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, relu

from ..descent import Term
from ..losses import Lookup, cosine
from .refiner import Refiner

ATTRACT_MARGIN, REPEL_MARGIN = 0.6, 0.0


class AttractRepel(Refiner):
    defaults: ClassVar[dict[str, Any]] = {"epochs": 5, "batch_size": 50, "learning_rate": 0.3, "preservation": 1e-9}

    def terms(self) -> list[Term]:
        named = np.concatenate([self.pairs.synonyms, self.pairs.antonyms])
        return [
            AgainstRivals(self.pairs.synonyms, self.words, 1, ATTRACT_MARGIN),
            AgainstRivals(self.pairs.antonyms, self.words, -1, REPEL_MARGIN),
            Anchoring(named, self.words, self.start).weighted(self.settings.preservation),
        ]


class AgainstRivals(Term):
    """max(0, margin + sign (cos(word, rival) - cos(word, partner))), for each of a pair's two words.

    A rival is another word of the batch: half the time a random one, and else the nearest (for antonyms, the farthest).
    """

    def __init__(self, pairs: np.ndarray, words: Lookup, sign: int, margin: float) -> None:
        super().__init__(pairs)
        self.words, self.sign, self.margin = words, sign, margin

    @torch.no_grad()
    def draw(self, examples: Tensor) -> Sequence[Tensor]:
        # Some words of other pairs too, since a small batch may have none of its own.
        offered = torch.cat([examples, self.examples[torch.randint(len(self), (4,))]]).flatten()
        hardness = self.sign * normalize(self.words(examples), dim=-1) @ normalize(self.words(offered), dim=-1).T
        hardness = hardness.where(torch.rand(*examples.shape, 1) < 0.5, torch.rand_like(hardness))
        is_own = (offered == examples[..., None]).any(1, keepdim=True)
        return examples, offered[hardness.masked_fill(is_own, -torch.inf).argmax(-1)]

    def loss(self, *drawn: Tensor) -> Tensor:
        pairs, rivals = map(self.words, drawn)
        # With no word but its own to be a rival, a pair is held against a cosine of 0.
        is_rival = (drawn[1][..., None] != drawn[0][:, None]).all(-1)
        gaps = cosine(pairs, rivals) * is_rival - cosine(pairs, pairs.flip(1))
        return relu(self.margin + self.sign * gaps).sum(1)


class Anchoring(Term):
    """|w - w0|^2, for both words of a pair."""

    def __init__(self, pairs: np.ndarray, words: Lookup, start: Tensor) -> None:
        super().__init__(pairs)
        self.words, self.start = words, start

    def loss(self, *drawn: Tensor) -> Tensor:
        rows = torch.stack(drawn)
        return (self.words(rows) - self.start[rows]).square().sum((0, 2))

"""Explicit retrofitting (Glavaš and Vulić 2018; eq. 22 and 23): one network moves all words, named or not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from ..descent import Term
from ..losses import Lookup, cosine
from .neighbours import nearest_words
from .refiner import Refiner

HIDDEN_SIZE, NEAREST, RANDOM = 512, 2, 2
_ROWS_AT_ONCE = 8192


class ExplicitRetrofitting(Refiner):
    """The network gives a change to add, which starts at zero: a small lexicon cannot teach it the identity too."""

    defaults: ClassVar[dict[str, Any]] = {"epochs": 10, "batch_size": 128, "learning_rate": 1e-3, "preservation": 1.0}

    def prepare(self) -> list[torch.optim.Optimizer]:
        size = self.start.shape[1]
        last = nn.Linear(HIDDEN_SIZE, size, bias=False)
        nn.init.zeros_(last.weight)
        self.network = nn.Sequential(
            nn.Linear(size, HIDDEN_SIZE), nn.Tanh(), nn.Linear(HIDDEN_SIZE, HIDDEN_SIZE), nn.Tanh(), last
        )
        return [torch.optim.Adam(self.network.parameters(), self.settings.learning_rate)]

    def moved(self, rows: Tensor) -> Tensor:
        start = self.start[rows]
        return start + self.network(start * start.shape[-1] ** 0.5)

    def terms(self) -> list[Term]:
        named = torch.from_numpy(self.pairs.words())
        nearest = torch.zeros(len(self.start), min(NEAREST, len(named) - 1), dtype=torch.long)
        nearest[named] = named[nearest_words(self.start[named], torch.arange(len(named)), NEAREST)[1]]
        return [
            Distances(pairs, distance, self.moved, self.start, nearest, self.settings.preservation)
            for pairs, distance in ((self.pairs.synonyms, 0.0), (self.pairs.antonyms, 2.0))
        ]

    @torch.no_grad()
    def directions(self) -> Tensor:
        return torch.cat([self.moved(rows) for rows in torch.arange(len(self.start)).split(_ROWS_AT_ONCE)])


class Distances(Term):
    """(d(f(u), f(w)) - distance)^2, where d is 1 - cos; and the same for each word with others, at their old distance.

    `preservation` weighs d(w, f(w)) for all of these words.
    """

    def __init__(
        self, pairs: np.ndarray, distance: float, moved: Lookup, start: Tensor, nearest: Tensor, preservation: float
    ) -> None:
        super().__init__(pairs)
        self.distance, self.moved, self.start = distance, moved, start
        self.nearest, self.preservation = nearest, preservation

    def draw(self, examples: Tensor) -> Sequence[Tensor]:
        random = torch.randint(len(self.start), (*examples.shape, RANDOM))
        return examples, torch.cat([self.nearest[examples], random], -1)

    def loss(self, *drawn: Tensor) -> Tensor:
        pairs, others = drawn
        rows = torch.cat([pairs[..., None], others], -1)
        old, new = self.start[rows], self.moved(rows)
        linked = (1 - cosine(new[:, 0, 0], new[:, 1, 0]) - self.distance).square()
        drift = cosine(new[..., :1, :], new[..., 1:, :]) - cosine(old[..., :1, :], old[..., 1:, :])
        kept = (drift.square() * (others != pairs.flip(1)[..., None])).mean((1, 2))
        return linked + kept + self.preservation * (1 - cosine(old, new)).mean((1, 2))

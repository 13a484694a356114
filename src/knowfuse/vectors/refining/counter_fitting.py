"""Counter-fitting (Mrkšić et al. 2016; eq. 20)."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import relu

from ..descent import Term
from ..losses import Lookup, cosine
from ..pairs import pair_keys, undirected
from .neighbours import nearest_words
from .refiner import Refiner

NEAR, MOST_NEIGHBOURS = 0.8, 20


class CounterFitting(Refiner):
    """Only the words that a constraint names have their neighbours sought, so no word-by-word matrix is needed."""

    defaults: ClassVar[dict[str, Any]] = {"epochs": 20, "batch_size": 4096, "learning_rate": 0.3, "preservation": 1.0}

    def terms(self) -> list[Term]:
        terms = [SynonymAttract(self.pairs.synonyms, self.words), AntonymRepel(self.pairs.antonyms, self.words)]
        if not self.settings.preservation:
            return [*terms]
        named = torch.from_numpy(self.pairs.words())
        cosines, rows = nearest_words(self.start, named, MOST_NEIGHBOURS)
        near = undirected(torch.stack([named[:, None].expand_as(rows), rows], -1)[cosines >= NEAR].numpy())
        # Antonyms are often near, and keeping them so would cancel their repulsion.
        near = near[~np.isin(pair_keys(near), pair_keys(self.pairs.antonyms))]
        return [*terms, SpacePreservation(near, self.words, self.start).weighted(self.settings.preservation)]


class _OnPairs(Term):
    def __init__(self, pairs: np.ndarray, words: Lookup) -> None:
        super().__init__(pairs)
        self.words = words

    def cosines(self, drawn: tuple[Tensor, ...]) -> Tensor:
        return cosine(*self.words(torch.stack(drawn)))


class SynonymAttract(_OnPairs):
    """1 - cos(u, w)"""

    def loss(self, *drawn: Tensor) -> Tensor:
        return 1 - self.cosines(drawn)


class AntonymRepel(_OnPairs):
    """max(0, cos(u, w))"""

    def loss(self, *drawn: Tensor) -> Tensor:
        return relu(self.cosines(drawn))


class SpacePreservation(_OnPairs):
    """max(0, cos(u0, w0) - cos(u, w)): words that were near do not drift apart."""

    def __init__(self, pairs: np.ndarray, words: Lookup, start: Tensor) -> None:
        super().__init__(pairs, words)
        self.start = start

    def loss(self, *drawn: Tensor) -> Tensor:
        return relu(cosine(*self.start[torch.stack(drawn)]) - self.cosines(drawn))

"""Skip-gram on the lexicon (Kiela et al. 2015): a word's related words are its context."""

from __future__ import annotations

from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..descent import RowAdagrad, Term, trained_table
from ..losses import Predictions
from .attract_repel import Anchoring
from .refiner import Refiner

SCALE = 5.0


class SkipGram(Refiner):
    """Files of vectors lack the context vectors of their training, so those start as copies of the words' own."""

    kinds = ("synonyms", "triples")
    defaults: ClassVar[dict[str, Any]] = {"epochs": 20, "batch_size": 512, "learning_rate": 0.3, "preservation": 0.0}

    def prepare(self) -> list[torch.optim.Optimizer]:
        self.words, self.contexts = trained_table(self.start.clone()), trained_table(self.start.clone())
        return [RowAdagrad([self.words, self.contexts], self.settings.learning_rate)]

    def terms(self) -> list[Term]:
        def scaled(rows: Tensor) -> Tensor:
            return SCALE * normalize(self.words(rows), dim=-1)

        related = self.pairs.related()
        terms: list[Term] = [Predictions(related, scaled, self.contexts)]
        if self.settings.preservation:
            terms.append(Anchoring(related, self.words, self.start).weighted(self.settings.preservation))
        return terms

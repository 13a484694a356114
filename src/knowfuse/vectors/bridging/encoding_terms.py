"""The text encoders' losses. The graph's own vectors stay as they are."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import relu

from ..descent import Term, trained_table
from ..losses import Lookup

TEXT_ALONE = 0.5


def ranked_in_batch(heads: Tensor, relations: Tensor, tails: Tensor, ends: Tensor, margin: float) -> Tensor:
    """TransE's loss for each row, as the mean over the batch's other tails plus that over its other heads.

    `ends` is `(2, n)`, the rows' entities: one that stands in two rows is not held against itself.
    """
    right = (heads + relations - tails).norm(1, 1)[:, None]
    wrong = torch.stack([torch.cdist(tails - relations, heads, 1), torch.cdist(heads + relations, tails, 1)])
    is_other = ends[:, :, None] != ends[:, None]
    return ((relu(margin + right - wrong) * is_other).sum(2) / is_other.sum(2).clamp_min(1)).sum(0)


class DescribedTriples(Term):
    """Eq. 29: TransE's loss with text in place of the head, of the tail, and of both."""

    def __init__(self, triples: np.ndarray, texts: Lookup, entities: Tensor, relations: Tensor, margin: float) -> None:
        super().__init__(triples)
        self.texts, self.entities, self.relations, self.margin = texts, entities, relations, margin

    def draw(self, examples: Tensor) -> Sequence[Tensor]:
        return examples[:, [0, 2]].T, examples[:, 1]

    def encoded(self, ends: Tensor) -> Tensor:
        distinct, places = ends.unique(return_inverse=True)
        return self.texts(distinct)[places]

    def loss(self, *drawn: Tensor) -> Tensor:
        ends, relations = drawn[0], self.relations[drawn[1]]
        text, own = self.encoded(ends), self.entities[ends]
        mixes = ((text, text), (text, own), (own, text))
        return torch.stack(
            [ranked_in_batch(head[0], relations, tail[1], ends, self.margin) for head, tail in mixes]
        ).sum(0)


class GatedTriples(DescribedTriples):
    """Eq. 30: TransE's loss on g text + (1 - g) own, with a gate for each entity and dimension.

    Half the time g is 1, as it is for an entity that has only text.
    """

    def __init__(self, triples: np.ndarray, texts: Lookup, entities: Tensor, relations: Tensor, margin: float) -> None:
        super().__init__(triples, texts, entities, relations, margin)
        self.gates = trained_table(torch.zeros_like(entities))

    def draw(self, examples: Tensor) -> Sequence[Tensor]:
        return *super().draw(examples), torch.rand(2, len(examples)) < TEXT_ALONE

    def mixed(self, rows: Tensor, text: Tensor) -> Tensor:
        return self.entities[rows].lerp(text, self.gates(rows).sigmoid())

    def loss(self, *drawn: Tensor) -> Tensor:
        ends, relations, is_alone = drawn
        text = self.encoded(ends)
        head, tail = text.where(is_alone[..., None], self.mixed(ends, text))
        return ranked_in_batch(head, self.relations[relations], tail, ends, self.margin)


class RelationSentences(Term):
    """|encoded sentence - r|, for the relation of the two entities that it names (Han et al. 2016)."""

    def __init__(self, relations: np.ndarray, sentences: Lookup, vectors: Tensor) -> None:
        super().__init__(np.c_[np.arange(len(relations)), relations])
        self.sentences, self.vectors = sentences, vectors

    def loss(self, *drawn: Tensor) -> Tensor:
        return (self.sentences(drawn[0]) - self.vectors[drawn[1]]).norm(dim=1)

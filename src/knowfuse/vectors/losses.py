"""Formulas and terms that several families have."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .descent import Term

Lookup = Callable[[Tensor], Tensor]
NEGATIVES = 5


def cosine(first: Tensor, second: Tensor) -> Tensor:
    return functional.cosine_similarity(first, second, dim=-1)


def negative_sampling(query: Tensor, right: Tensor, wrong: Tensor) -> Tensor:
    """word2vec's stand-in for -log p(right | query). `wrong` is `(n, negatives, size)`, and the others `(n, size)`."""
    against = functional.logsigmoid(-(wrong * query[:, None]).sum(-1)).sum(1)
    return -functional.logsigmoid((query * right).sum(-1)) - against


def draw_from(pool: Tensor, *shape: int) -> Tensor:
    return pool[torch.randint(len(pool), shape)]


def corrupted(triples: Tensor, pool: Tensor) -> Sequence[Tensor]:
    """Heads, relations and tails; and heads and tails again, of which one in each row is drawn from `pool`."""
    head, relation, tail = triples.unbind(1)
    other, is_head = draw_from(pool, len(triples)), torch.rand(len(triples)) < 0.5
    return head, relation, tail, other.where(is_head, head), tail.where(is_head, other)


def translation_margin(ends: Sequence[Tensor], relation: Tensor, margin: float, norm: int) -> Tensor:
    """max(0, margin + |h + r - t| - |h' + r - t'|), where `ends` are h, t, h' and t'."""
    right, wrong = (torch.linalg.vector_norm(ends[at] + relation - ends[at + 1], norm, -1) for at in (0, 2))
    return functional.relu(margin + right - wrong)


class Predictions(Term):
    """-log p(second | first) for each pair, by negative sampling. Negatives come as often as they are a second."""

    def __init__(self, pairs: np.ndarray, inputs: Lookup, outputs: Lookup) -> None:
        super().__init__(pairs)
        self.inputs, self.outputs = inputs, outputs

    def draw(self, examples: Tensor) -> Sequence[Tensor]:
        return examples[:, 0], examples[:, -1], draw_from(self.examples[:, -1], len(examples), NEGATIVES)

    def loss(self, *drawn: Tensor) -> Tensor:
        given, right, wrong = drawn
        return negative_sampling(self.inputs(given), self.outputs(right), self.outputs(wrong))


class Translations(Term):
    """TransE's margin ranking loss, with a wrong head or tail (eq. 2 and 13)."""

    def __init__(self, triples: np.ndarray, ends: Lookup, relations: Lookup, margin: float, norm: int) -> None:
        super().__init__(triples)
        self.ends, self.relations, self.margin, self.norm = ends, relations, margin, norm
        self.pool = self.examples[:, [0, 2]].unique()

    def draw(self, examples: Tensor) -> Sequence[Tensor]:
        return corrupted(examples, self.pool)

    def loss(self, *drawn: Tensor) -> Tensor:
        head, relation, *others = drawn
        ends = self.ends(torch.stack([head, *others])).unbind()
        return translation_margin(ends, self.relations(relation), self.margin, self.norm)

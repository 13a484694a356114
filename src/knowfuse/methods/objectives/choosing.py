"""What the objectives that tell the right candidates from drawn ones share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from random import Random
from statistics import fmean
from typing import TYPE_CHECKING, Any

import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ...knowledge.graphs.graph import HEAD, RELATION, TAIL
from .encoder import Encoder
from .objective import Example, Objective, choice_hits

if TYPE_CHECKING:
    from .material import Split

PROBE_NEGATIVES = 9
COSINE_SCALE = 20


class Choosing(Objective):
    """The probe has nine wrong candidates. Its baseline is the best of chance and of each of the `clues`."""

    metric = "accuracy_among_10"

    def offer(self, item: Any, num_wrong: int, random: Random) -> Example | None:
        raise NotImplementedError

    def clues(self, question: Example) -> list[list[float]]:
        """The candidates' scores by each predictor that needs no model."""
        raise NotImplementedError

    def example(self, item: Any, random: Random) -> Example | None:
        return self.offer(item, self.material.args.num_negatives, random)

    def question(self, item: Any, random: Random) -> Example | None:
        return self.offer(item, PROBE_NEGATIVES, random)

    def baseline(self, questions: Sequence[Example], trained: Sequence[Example]) -> float:
        by_clue = [side_by_side(map(torch.tensor, own)) for own in zip(*map(self.clues, questions), strict=True)]
        chance = by_clue[0].isfinite().float()
        return max(fmean(choice_hits(scores, questions).tolist()) for scores in (chance, *by_clue))


class ChoosingTriples(Choosing):
    """`given` is a triple, and then its copies with a wrong head or tail."""

    def rows_for(self, triples: list[tuple[int, ...]]) -> Example:
        raise NotImplementedError

    def wording(self, entity: int) -> list[int]:
        raise NotImplementedError

    def items(self, split: Split) -> Any:
        return split.triples

    def offer(self, item: Any, num_wrong: int, random: Random) -> Example | None:
        wrong = self.material.negatives.triples(triple := tuple(item.tolist()), num_wrong, random)
        return self.rows_for([triple, *wrong]) if wrong else None

    def losses(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        """`-log sigmoid(true) - mean(log sigmoid(-wrong))`, of the scores."""
        scores = self.scores(encoder, examples).float()
        true, wrong = scores[:, 0], scores[:, 1:]
        return functional.softplus(-true) + functional.softplus(wrong).sum(1) / wrong.isfinite().sum(1)

    def clues(self, question: Example) -> list[list[float]]:
        """How common the two ends are with this relation, and how many tokens they share."""
        facts, triples = self.material.facts, question.given
        like = facts.triples[facts.of_relation(triples[0][RELATION])]
        return [
            [
                float((1 + (like[:, HEAD] == head).sum()) * (1 + (like[:, TAIL] == tail).sum()))
                for head, _, tail in triples
            ],
            [overlap(self.wording(head), self.wording(tail)) for head, _, tail in triples],
        ]


def side_by_side(scores: Iterable[torch.Tensor]) -> torch.Tensor:
    """`(B, C)`, from each example's scores. Missing candidates can never be chosen."""
    return pad_sequence(list(scores), batch_first=True, padding_value=-torch.inf)


def cosines(query: torch.Tensor, candidates: torch.Tensor) -> torch.Tensor:
    return COSINE_SCALE * functional.cosine_similarity(query[None], candidates)


def overlap(first: Iterable[int], second: Iterable[int]) -> float:
    ours, theirs = set(first), set(second)
    return len(ours & theirs) / len(ours | theirs)

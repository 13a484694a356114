"""What the objectives that tell the right candidates from drawn ones share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from random import Random
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ...knowledge.graphs.graph import HEAD, RELATION, TAIL
from ..untouched import EMBEDDER, Untouched
from .encoder import Encoder
from .nearest import best_of
from .objective import Example, Hits, Objective, choice_hits

if TYPE_CHECKING:
    from .material import Split

PROBE_NEGATIVES = 9
COSINE_SCALE = 20
# For each candidate, the tokens of two texts. The more alike they are, the likelier it is.
Comparisons = list[tuple[Sequence[int], Sequence[int]]]


class Choosing(Objective):
    """The probe has nine wrong candidates. Its baseline is the best of chance and of each of the `clues`."""

    metric = "accuracy_among_10"

    def offer(self, item: Any, num_wrong: int, random: Random) -> Example | None:
        raise NotImplementedError

    def clues(self, question: Example) -> dict[str, list[float]]:
        """The candidates' scores by each predictor that needs no model."""
        raise NotImplementedError

    def comparisons(self, question: Example) -> list[Comparisons]:
        """Each way in which an embedder could choose."""
        raise NotImplementedError

    def example(self, item: Any, random: Random) -> Example | None:
        return self.offer(item, self.material.args.num_negatives, random)

    def question(self, item: Any, random: Random) -> Example | None:
        return self.offer(item, PROBE_NEGATIVES, random)

    def baseline(self, questions: Sequence[Example], trained: Sequence[Example]) -> Hits:
        clues = list(map(self.clues, questions))
        scores = {name: [own[name] for own in clues] for name in clues[0]}
        scores["chance"] = [[0.0] * len(own) for own in next(iter(scores.values()))]
        return {name: _hits_by(own, questions) for name, own in scores.items()}

    def backbone_hits(
        self, backbone: Untouched, encoder: Encoder, questions: Sequence[Example], trained: Sequence[Example]
    ) -> Hits:
        ways = list(zip(*map(self.comparisons, questions), strict=True))
        texts = [text for way in ways for own in way for pair in own for text in pair]
        vectors = backbone.embed_tokens(texts)
        likeness = iter((vectors[::2] * vectors[1::2]).sum(1).tolist())
        return {EMBEDDER: best_of(_hits_by([[next(likeness) for _ in own] for own in way], questions) for way in ways)}

    def named_by(self, mention: Sequence[int], entities: Sequence[int]) -> list[float]:
        """A lookup: which of the entities have this name or alias. Among those, the most often mentioned."""
        material, counts = self.material, self.material.mention_counts
        said = material.spell.folded(mention)
        names = (map(material.spell, material.knowledge.names_of(entity)) for entity in entities)
        is_named = [said in map(material.spell.folded, own) for own in names]
        return (is_named + counts[entities] / (counts[entities].max() + 1)).tolist()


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

    def clues(self, question: Example) -> dict[str, list[float]]:
        """How common the two ends are with this relation, and how many tokens they share."""
        facts, triples = self.material.facts, question.given
        like = facts.triples[facts.of_relation(triples[0][RELATION])]
        return {
            "frequency": [
                float((1 + (like[:, HEAD] == head).sum()) * (1 + (like[:, TAIL] == tail).sum()))
                for head, _, tail in triples
            ],
            "shared_tokens": [overlap(self.wording(head), self.wording(tail)) for head, _, tail in triples],
        }

    def comparisons(self, question: Example) -> list[Comparisons]:
        """The tail with the head, and with the head and the relation."""
        relation = self.material.spell(self.material.knowledge.relations[question.given[0][RELATION]])
        ends = [(self.wording(head), self.wording(tail)) for head, _, tail in question.given]
        return [[*ends], [([*head, *relation], tail) for head, tail in ends]]


def _hits_by(scores: Sequence[Sequence[float]], questions: Sequence[Example]) -> np.ndarray:
    return choice_hits(side_by_side(torch.tensor(own, dtype=torch.float64) for own in scores), questions).numpy()


def side_by_side(scores: Iterable[torch.Tensor]) -> torch.Tensor:
    """`(B, C)`, from each example's scores. Missing candidates can never be chosen."""
    return pad_sequence(list(scores), batch_first=True, padding_value=-torch.inf)


def cosines(query: torch.Tensor, candidates: torch.Tensor) -> torch.Tensor:
    return COSINE_SCALE * functional.cosine_similarity(query[None], candidates)


def overlap(first: Iterable[int], second: Iterable[int]) -> float:
    ours, theirs = set(first), set(second)
    return len(ours & theirs) / len(ours | theirs)

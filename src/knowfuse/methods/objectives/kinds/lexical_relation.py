from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from random import Random

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ...untouched import Untouched
from ..choosing import overlap
from ..encoder import Encoder
from ..material import Material, Split
from ..objective import Example, Objective, right_mask, rows_of


class LexicalRelation(Objective):
    """Which relations hold between two names? (LIBERT; eq. 33): the sum over relations of the binary cross-entropy.

    It needs triples or aliases; a name and its alias are synonyms. The row is `first [SEP] second`, and half the pairs
    have no relation. The probe asks for the relation of held-out pairs, or for none.
    """

    name = "lexical_relation"
    needs = ("triples or aliases",)

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        self.synonym = len(material.knowledge.relations)
        self.unrelated = self.synonym + 1
        self.head = nn.Linear(material.width, self.unrelated)
        # Most relations do not hold, and the first steps should not be spent on that.
        nn.init.constant_(self.head.bias, -math.log(2 * self.unrelated - 1))

    def items(self, split: Split) -> np.ndarray:
        """An alias stands as its entity, `synonym` and its row."""
        owners = self.material.knowledge.aliases["entity"].to_numpy()[split.aliases]
        return np.concatenate([split.triples, np.stack([owners, np.full_like(owners, self.synonym), split.aliases], 1)])

    def example(self, item: np.ndarray, random: Random) -> Example | None:
        knowledge, negatives, spell = self.material.knowledge, self.material.negatives, self.material.spell
        head, relation, tail = item.tolist()
        right = [relation if random.random() < 0.5 else self.unrelated]
        if relation == self.synonym:
            second = knowledge.aliases["alias"][tail].as_py()
            if right == [self.unrelated]:
                # The alias stays, so that a stranger's name is not told from an alias by its style.
                wrong = negatives.entities(
                    [head], 1, random, fits=lambda other: negatives.are_unrelated([head], [other])
                )
                if not wrong:
                    return None
                (head,) = wrong
        else:
            if right == [self.unrelated]:
                if not (corrupted := negatives.triples((head, relation, tail), 1, random)):
                    return None
                ((head, _, tail),) = corrupted
            else:
                right = sorted({relation, *self.material.facts.between([head], [tail])[:, 1].tolist()})
            second = knowledge.name(tail)
        return Example([spell.row(spell(knowledge.name(head)), spell(second))], right)

    def scores(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        """A pair is unrelated if no relation is more likely than not."""
        return functional.pad(self.head(encoder.first(rows_of(examples))).float(), (0, 1))

    def cue(self, question: Example) -> int:
        """How many tokens the two names share, in quarters."""
        (row,) = question.rows
        return math.ceil(4 * overlap(*(row.ids[span.start : span.stop] for span in row.spans)))

    def similarities(
        self, backbone: Untouched, encoder: Encoder, questions: Sequence[Example], trained: Sequence[Example]
    ) -> Iterable[np.ndarray]:
        """Pairs are alike too if their names are as near to each other."""
        rows = rows_of([*questions, *trained])
        names = backbone.embed_tokens([row.ids[span.start : span.stop] for row in rows for span in row.spans])
        asked, solved = np.split((names[::2] * names[1::2]).sum(1), [len(questions)])
        return [*super().similarities(backbone, encoder, questions, trained), -abs(asked[:, None] - solved)]

    def losses(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        scores = self.scores(encoder, examples)
        holds = right_mask(scores, examples).float()
        return functional.binary_cross_entropy_with_logits(scores, holds, reduction="none")[:, :-1].sum(-1)

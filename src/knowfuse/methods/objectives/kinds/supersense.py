from __future__ import annotations

from collections.abc import Sequence
from random import Random

import torch
from torch import nn

from ....knowledge.entities import Mention
from ..encoder import Encoder
from ..material import Material, Split
from ..objective import Example, Objective, choice_losses, right_mask, rows_of
from ..passages import Passage, Passages
from ..spelling import Row

MASKED_SHARE = 0.8


class Supersense(Objective):
    """A masked mention's type (SenseBERT): `-log sum(p(a)) - mean(log p(a))`, over the types `a` that it may have.

    It needs a corpus and types, such as WordNet's supersenses. The second term keeps one type from taking all. A fifth
    of the mentions stay visible. The probe masks a mention of a held-out passage, and takes any of its types.
    """

    name = "supersense"
    needs = ("corpus", "two or more types")

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        self.head = nn.Linear(material.width, len(material.knowledge.types))

    def items(self, split: Split) -> Passages:
        return split.passages.where(lambda passage: any(map(self._types, passage.mentions)))

    def example(self, item: Passage, random: Random) -> Example:
        return self._about_a_mention(item, random.random() < MASKED_SHARE, random)

    def question(self, item: Passage, random: Random) -> Example:
        return self._about_a_mention(item, True, random)

    def scores(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        return self.head(encoder.pool(rows_of(examples))).float()

    def losses(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        scores = self.scores(encoder, examples)
        is_allowed = right_mask(scores, examples)
        return choice_losses(scores, examples) - (scores.log_softmax(-1) * is_allowed).sum(-1) / is_allowed.sum(-1)

    def _about_a_mention(self, passage: Passage, is_masked: bool, random: Random) -> Example:
        mention = random.choice(list(filter(self._types, passage.mentions)))
        ids = passage.masking(mention, self.material.spell.mask) if is_masked else passage.ids
        return Example([Row(ids, [mention.span])], self._types(mention))

    def _types(self, mention: Mention) -> list[int]:
        return sorted({kind for entity in mention.entities for kind in self.material.knowledge.types_of(entity)})

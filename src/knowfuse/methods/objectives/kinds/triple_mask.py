from __future__ import annotations

from random import Random

import numpy as np

from ....knowledge.graphs.graph import HEAD, RELATION, TAIL
from ..masking import Masking
from ..material import Split
from ..objective import Example


class TripleMask(Masking):
    """One part of a triple from the other two (Banerjee and Baral, 2020; eq. 32): `-mean log p(token | the others)`.

    It needs triples. The row is `head [SEP] relation [SEP] tail`, and with `--use_descriptions` each name is followed
    by its description (Kim et al.), which stays visible. The probe masks the tail of a held-out triple.
    """

    name = "triple_mask"
    needs = ("triples",)

    def items(self, split: Split) -> np.ndarray:
        return split.triples

    def example(self, item: np.ndarray, random: Random) -> Example:
        has_choice = len(self.material.knowledge.relations) > 1
        return self._without(random.choice([HEAD, RELATION, TAIL] if has_choice else [HEAD, TAIL]), item)

    def question(self, item: np.ndarray, random: Random) -> Example:
        return self._without(TAIL, item)

    def _without(self, part: int, triple: np.ndarray) -> Example:
        knowledge, spell, (head, relation, tail) = self.material.knowledge, self.material.spell, triple.tolist()
        names = [spell(knowledge.name(head)), spell(knowledge.relations[relation]), spell(knowledge.name(tail))]
        parts = list(names)
        if self.material.args.use_descriptions:
            parts[HEAD], parts[TAIL] = spell(knowledge.described_name(head)), spell(knowledge.described_name(tail))
        row = spell.row(*parts)
        return self.masked(row.ids, [row.spans[part][: len(names[part])]])

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np

from ....knowledge.graphs.graph import HEAD, RELATION, TAIL
from ...untouched import EMBEDDER, Untouched
from ..encoder import Encoder
from ..masking import Masking
from ..material import Split
from ..nearest import best_of, token_hits
from ..objective import Example, Hits

MOST_TAILS = 10_000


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
        return replace(self._without(TAIL, item), given=item.tolist())

    def backbone_hits(
        self, backbone: Untouched, encoder: Encoder, questions: Sequence[Example], trained: Sequence[Example]
    ) -> Hits:
        """An embedder may also take, among the relation's tails, the one whose name is nearest to the head's."""
        knowledge, facts = self.material.knowledge, self.material.facts
        asked = np.array([question.given for question in questions])
        offers = np.unique(facts.triples[np.isin(facts.triples[:, RELATION], asked[:, RELATION]), RELATION:], axis=0)
        relations, tails = np.random.default_rng(0).permutation(offers)[:MOST_TAILS].T
        names = knowledge.names(tails)
        cosines = backbone.embed(knowledge.names(asked[:, HEAD])) @ backbone.embed(names, as_documents=True).T
        fits = (asked[:, [RELATION]] == relations) & (asked[:, [HEAD]] != tails)
        hidden = [list(question.rows[0].targets.values()) for question in questions]
        by_name = token_hits(np.where(fits, cosines, -np.inf), hidden, list(map(self.material.spell, names)))
        return {EMBEDDER: best_of([by_name, super().backbone_hits(backbone, encoder, questions, trained)[EMBEDDER]])}

    def _without(self, part: int, triple: np.ndarray) -> Example:
        knowledge, spell, (head, relation, tail) = self.material.knowledge, self.material.spell, triple.tolist()
        names = [spell(knowledge.name(head)), spell(knowledge.relations[relation]), spell(knowledge.name(tail))]
        parts = list(names)
        if self.material.args.use_descriptions:
            parts[HEAD], parts[TAIL] = spell(knowledge.described_name(head)), spell(knowledge.described_name(tail))
        row = spell.row(*parts)
        return self.masked(row.ids, [row.spans[part][: len(names[part])]])

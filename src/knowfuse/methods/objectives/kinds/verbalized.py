from __future__ import annotations

from random import Random

import numpy as np

from ....knowledge.entities.templates import Templates
from ..masking import Masking
from ..material import Material, Split
from ..objective import Example
from ..spelling import words_from


class Verbalized(Masking):
    """MLM on triples as sentences (Guan et al., 2020; COMET): `-mean log p(token | the rest of the sentence)`.

    It needs triples. A sentence is "head relation tail." unless `--templates` has one for the relation. The probe
    masks one word of a held-out triple's head or tail.
    """

    name = "verbalized"
    needs = ("triples",)

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        self.templates = Templates(material.knowledge, material.args.templates or ())

    def items(self, split: Split) -> np.ndarray:
        return split.triples

    def example(self, item: np.ndarray, random: Random) -> Example | None:
        ids, words, _ = self._sentence(item)
        return self.masked(ids, self.choose(self.units(words), random), random) if words else None

    def question(self, item: np.ndarray, random: Random) -> Example | None:
        ids, _, of_names = self._sentence(item)
        return self.masked(ids, [random.choice(of_names)]) if of_names else None

    def _sentence(self, triple: np.ndarray) -> tuple[list[int], list[range], list[range]]:
        """Its row, its words, and those of them that are in the head or the tail."""
        knowledge, spell, (head, relation, tail) = self.material.knowledge, self.material.spell, triple.tolist()
        text, ends = self.templates.fill(knowledge.name(head), relation, knowledge.name(tail))
        tokens, room = spell.tokens(text), self.material.args.max_seq_length - 2
        ids = spell.row(tokens.ids[:room]).ids
        words = words_from([at + 1 for at in tokens.word_starts if at < room], len(ids) - 1)
        names = [tokens.covering(*end) for end in ends]
        return ids, words, [word for word in words if any(word.start - 1 in name for name in names)]

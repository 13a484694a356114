from __future__ import annotations

from collections.abc import Sequence
from random import Random
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from ...knowledge.entities.templates import Templates
from ...knowledge.graphs.graph import HEAD, RELATION, TAIL
from ..objectives.encoder import Encoder
from ..objectives.material import Material, Split
from ..objectives.objective import Example, Objective, rows_of

# The shares of questions with any of the graph's relations, and with a random word in place of one.
ANY_RELATION, NONSENSE = 0.2, 0.1
# This share stands among random words, so that a longer question still finds its fact.
PADDED, MOST_PADDING = 0.5, 8
_GAP = "\0"


class FactLookup(Objective, listed=False):
    """The fact memory's access (Facts as Experts), for a sentence with a masked tail.

    The loss is `-log p(right keys) - log p(no fact | the right keys are gone)`. Its second term is what lets a fact be
    removed. The probe asks for the head and relation of held-out triples; the tails then follow from the memory.
    """

    name, metric = "fact_lookup", "relation_accuracy"
    needs = ("triples",)

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        knowledge = material.knowledge
        # A relation as the graph spells it; without its types, as in "treats"; and as the user would ask.
        self.wordings = [[f"{_GAP} {relation} {_GAP}." for relation in knowledge.relations]]
        self.tail_is_first = [[False] * len(knowledge.relations)]
        for templates in (Templates(knowledge, given) for given in ((), material.args.templates or ())):
            numbers = range(len(knowledge.relations))
            self.wordings.append([templates.fill(_GAP, at, _GAP)[0] for at in numbers])
            self.tail_is_first.append([templates.starts_with_tail(at) for at in numbers])

    def items(self, split: Split) -> np.ndarray:
        return split.triples

    def example(self, item: np.ndarray, random: Random) -> Example | None:
        (head, relation, _), spell, draw = item.tolist(), self.material.spell, random.random()

        def any_words(least: int, most: int) -> list[int]:
            return [random.randrange(spell.size) for _ in range(random.randint(least, most))]

        if draw < NONSENSE:
            ids = [*spell(self.material.knowledge.name(head)), *any_words(1, 2), spell.mask, *spell(".")]
            meant = list[int]()
        else:
            relation = random.randrange(len(self.wordings[0])) if draw < NONSENSE + ANY_RELATION else relation
            ids, meant = self._sentence(head, relation, random.randrange(len(self.wordings)))
        if random.random() < PADDED:
            ids = [*any_words(0, MOST_PADDING), *ids, *any_words(0, MOST_PADDING)]
        return self._example(ids, head, meant)

    def question(self, item: np.ndarray, random: Random) -> Example | None:
        ids, meant = self._sentence(int(item[HEAD]), int(item[RELATION]), -1 if self.material.args.templates else 0)
        return self._example(ids, int(item[HEAD]), meant)

    def _example(self, ids: list[int], head: int, meant: list[int]) -> Example | None:
        fits = len(ids) < self.material.longest_row
        return Example([self.material.spell.row(ids)], given=(head, meant)) if fits else None

    def _sentence(self, head: int, relation: int, style: int) -> tuple[list[int], list[int]]:
        """Its tokens, and all relations that are worded so."""
        spell, wordings, name = self.material.spell, self.wordings[style], self.material.knowledge.name(head)
        first, middle, last = wordings[relation].split(_GAP)
        is_turned = self.tail_is_first[style][relation]
        before, after = (first, middle + name + last) if is_turned else (first + name + middle, last)
        ids = [*spell.tokens(before).ids, spell.mask, *spell.tokens(after).ids]
        return ids, [at for at, each in enumerate(wordings) if each == wordings[relation]]

    def losses(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        logits, is_right = self._read(encoder, examples)
        without_them = -logits.masked_fill(is_right, -torch.inf).log_softmax(-1)[:, 0]
        has_answer = is_right.any(1)
        of_right = logits.log_softmax(-1).masked_fill(~is_right & has_answer[:, None], -torch.inf).logsumexp(-1)
        return without_them - of_right * has_answer

    def hits(self, encoder: Encoder, questions: Sequence[Example]) -> torch.Tensor:
        logits, is_right = self._read(encoder, questions)
        return is_right.gather(1, logits.argmax(1, keepdim=True))[:, 0].float()

    def baseline(self, questions: Sequence[Example], trained: Sequence[Example]) -> float:
        """One of the head's relations, by chance."""
        keys = np.unique(self.material.knowledge.triples[:, :TAIL], axis=0)
        asked = (question.given for question in questions)
        return fmean(np.isin(keys[keys[:, HEAD] == head, RELATION], meant).mean() for head, meant in asked)

    def _read(self, encoder: Encoder, examples: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor]:
        bert: Any = encoder.model.bert
        states, reading = bert.read(**encoder.inputs_for(rows_of(examples)))
        logits, facts = reading.fact_scores
        rows = zip(bert.store["facts"][facts].tolist(), (example.given for example in examples), strict=True)
        is_right = [[at == head and by in meant for at, by, _ in keys] for keys, (head, meant) in rows]
        # Training on several processes stalls on any weight that gets no gradient.
        return logits.float() + 0 * states[:, :1, 0], functional.pad(facts.new_tensor(is_right), (1, 0)).bool()

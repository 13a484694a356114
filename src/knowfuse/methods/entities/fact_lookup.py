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

UNANSWERABLE = 0.2
_GAP = "[?]"


class FactLookup(Objective, listed=False):
    """The fact memory's access (Facts as Experts): `-log p(key of head and relation | sentence with a masked tail)`.

    A fifth of the sentences get a relation by chance. If the head lacks that one, no fact is the right answer, as it
    must be once a fact is removed. The probe asks about triples that the memory holds and training never asked about.
    """

    name = "fact_lookup"
    needs = ("triples",)

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        self.wordings = [Templates(material.knowledge, given) for given in (material.args.templates or (), ())]

    def items(self, split: Split) -> np.ndarray:
        return split.triples

    def example(self, item: np.ndarray, random: Random) -> Example | None:
        is_other = random.random() < UNANSWERABLE
        relation = random.randrange(len(self.material.knowledge.relations)) if is_other else int(item[RELATION])
        return self._asking(int(item[HEAD]), relation, random.choice(self.wordings))

    def question(self, item: np.ndarray, random: Random) -> Example | None:
        return self._asking(int(item[HEAD]), int(item[RELATION]), self.wordings[0])

    def _asking(self, head: int, relation: int, wording: Templates) -> Example | None:
        spell = self.material.spell
        text, _ = wording.fill(self.material.knowledge.name(head), relation, _GAP)
        before, _, after = text.rpartition(_GAP)
        ids = [*spell.tokens(before).ids, spell.mask, *spell.tokens(after).ids]
        return Example([spell.row(ids)], given=(head, relation)) if len(ids) < self.material.longest_row else None

    def losses(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        logits, is_right = self._read(encoder, examples)
        is_right[:, 0] = ~is_right.any(1)
        return -logits.log_softmax(-1).masked_fill(~is_right, -torch.inf).logsumexp(-1)

    def hits(self, encoder: Encoder, questions: Sequence[Example]) -> torch.Tensor:
        logits, is_right = self._read(encoder, questions)
        return is_right.gather(1, logits.argmax(1, keepdim=True))[:, 0].float()

    def baseline(self, questions: Sequence[Example], trained: Sequence[Example]) -> float:
        """One of the head's relations, by chance."""
        triples = self.material.knowledge.triples
        heads = np.unique(np.delete(triples, TAIL, 1), axis=0)[:, HEAD]
        return fmean(1 / np.count_nonzero(heads == question.given[HEAD]) for question in questions)

    def _read(self, encoder: Encoder, examples: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor]:
        bert: Any = encoder.model.bert
        states, reading = bert.read(**encoder.inputs_for(rows_of(examples)))
        logits, facts = reading.fact_scores
        asked = facts.new_tensor([example.given for example in examples])
        is_right = (bert.store["facts"][facts][..., :TAIL] == asked[:, None]).all(-1)
        # Training on several processes stalls on any weight that gets no gradient.
        return logits.float() + 0 * states[:, :1, 0], functional.pad(is_right, (1, 0))

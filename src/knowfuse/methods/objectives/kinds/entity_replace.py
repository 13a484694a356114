from __future__ import annotations

from collections.abc import Sequence
from random import Random
from statistics import fmean

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ....knowledge.entities import Mention, Negatives
from ...untouched import EMBEDDER, Untouched
from ..encoder import Encoder, means_of
from ..material import Material, Split
from ..nearest import best_of
from ..objective import Example, Hits, Objective, rows_of
from ..passages import Passage, Passages
from ..spelling import Row


class EntityReplace(Objective):
    """Was this mention swapped for another of its type? (WKLM): `-mean log sigmoid(±w . mention)`.

    It needs a corpus and types. Each mention is swapped with a chance of a half. One that stays is written anew too,
    so that spelling gives nothing away. The probe asks the same of held-out passages.
    """

    name = "entity_replace"
    needs = ("corpus", "types")

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        self.head = nn.Linear(material.width, 1)

    def items(self, split: Split) -> Passages:
        return split.passages.where(lambda passage: any(map(self._typed, passage.mentions)))

    def example(self, item: Passage, random: Random) -> Example | None:
        return self._swapping(item, self.material.negatives, random)

    def question(self, item: Passage, random: Random) -> Example | None:
        """Or an entity that training never saw would hardly ever be a stand-in."""
        return self._swapping(item, self.material.probe_negatives, random)

    def _swapping(self, item: Passage, negatives: Negatives, random: Random) -> Example | None:
        material, knowledge = self.material, self.material.knowledge
        ids, spans, is_swapped, done = list[int](), [], [], 0
        for mention in filter(self._typed, item.mentions):
            entity = random.choice(self._typed(mention))
            kind, meant = random.choice(knowledge.types_of(entity)), [*mention.entities, *mention.rivals]
            if others := negatives.entities(meant, 1, random, of_type=kind):
                is_swapped.append(random.random() < 0.5)
                name = material.spell(knowledge.name(others[0] if is_swapped[-1] else entity))
                ids += [*item.ids[done : mention.start], *name]
                spans.append(range(len(ids) - len(name), len(ids)))
                done = mention.end
        *ids, separator = ids + item.ids[done:]
        ids = [*ids[: material.longest_row - 1], separator]
        spans = [span for span in spans if span.stop < len(ids)]
        return Example([Row(ids, spans)], given=is_swapped[: len(spans)]) if spans else None

    def losses(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        return means_of(functional.softplus(-self._margins(encoder, examples)), [len(each.given) for each in examples])

    def hits(self, encoder: Encoder, questions: Sequence[Example]) -> torch.Tensor:
        return means_of(self._margins(encoder, questions) > 0, [len(each.given) for each in questions])

    def baseline(self, questions: Sequence[Example], trained: Sequence[Example]) -> Hits:
        swapped = np.array([fmean(question.given) for question in questions])
        return {"most_common_class": best_of([swapped, 1 - swapped])}

    def backbone_hits(
        self, backbone: Untouched, encoder: Encoder, questions: Sequence[Example], trained: Sequence[Example]
    ) -> Hits:
        """Half of the mentions are swapped, so it takes the half that is least like the rest of its passage."""
        spans = [(row.ids, span) for row in rows_of(questions) for span in row.spans]
        names = backbone.embed_tokens([ids[span.start : span.stop] for ids, span in spans])
        contexts = backbone.embed_tokens([ids[: span.start] + ids[span.stop :] for ids, span in spans])
        likeness = (names * contexts).sum(1)
        is_right = (likeness < np.median(likeness)) == np.concatenate([each.given for each in questions])
        return {EMBEDDER: means_of(torch.from_numpy(is_right), [len(each.given) for each in questions]).numpy()}

    def _margins(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        """Each mention's logit for its right answer."""
        logits = self.head(encoder.pool(rows_of(examples)))[:, 0].float()
        return logits * logits.new_tensor([1 if each else -1 for example in examples for each in example.given])

    def _typed(self, mention: Mention) -> list[int]:
        """The entities whose name may stand in its place. An alias of several has none."""
        sure = mention.entities if len(mention.entities) == 1 else mention.by_name
        return [entity for entity in sure if self.material.knowledge.is_typed[entity]]

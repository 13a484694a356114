from __future__ import annotations

from collections.abc import Sequence
from random import Random

import torch
from torch import nn
from torch.nn import functional

from ...untouched import Untouched
from ..choosing import Choosing, Comparisons, cosines, overlap, side_by_side
from ..encoder import Encoder
from ..material import Material, Split
from ..objective import Example, choice_losses, rows_of
from ..passages import Passage, Passages
from ..spelling import Row


class Definition(Choosing):
    """A rare word and its definition (Dict-BERT): `-log softmax(20 cos(mention, definition))[right] + mean(BCE)`.

    It needs a corpus and descriptions. The passage's rarest entity gets its definition and wrong ones, in any order,
    after the passage. The first term ties the mention to the right one. The second tells it from the wrong ones, at
    the `[SEP]` before each. The probe asks the first of held-out passages, among as many definitions.
    """

    name = "definition"
    needs = ("corpus", "descriptions")
    metric = "accuracy"

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        args = material.args
        material.require_room(
            args.max_seq_length + (args.num_negatives + 1) * (args.max_entity_length + 1), "num_negatives"
        )
        self.head = nn.Linear(material.width, 1)

    def items(self, split: Split) -> Passages:
        is_described = self.material.knowledge.is_described
        return split.passages.where(
            lambda passage: any(is_described[list(at.entities)].any() for at in passage.mentions)
        )

    def question(self, item: Passage, random: Random) -> Example | None:
        return self.example(item, random)

    def offer(self, item: Passage, num_wrong: int, random: Random) -> Example | None:
        material, is_described = self.material, self.material.knowledge.is_described
        defined = [mention for mention in item.mentions if is_described[list(mention.entities)].any()]
        random.shuffle(defined)
        mention = min(defined, key=lambda each: material.mention_counts[list(each.entities)].sum())
        right = random.choice([entity for entity in mention.entities if is_described[entity]])
        if not (wrong := material.negatives.entities(mention.entities, num_wrong, random, fits=is_described.item)):
            return None
        entities = random.sample([right, *wrong], len(wrong) + 1)
        definitions = (material.spell(material.knowledge.description(entity) or "") for entity in entities)
        row = material.spell.row(*definitions, after=item.ids)
        separators = [range(span.start - 1, span.start) for span in row.spans]
        return Example([Row(row.ids, [mention.span, *row.spans, *separators])], [entities.index(right)], entities)

    def scores(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        return self._ties_and_verdicts(encoder, examples)[0]

    def losses(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        ties, verdicts = self._ties_and_verdicts(encoder, examples)
        # Binary cross-entropy is softplus(logit), less the logit where the label is 1.
        of_right = verdicts[range(len(examples)), [example.right[0] for example in examples]]
        return choice_losses(ties, examples) + (functional.softplus(verdicts).sum(1) - of_right) / ties.isfinite().sum(
            1
        )

    def clues(self, question: Example) -> dict[str, list[float]]:
        """Whose name the mention is, how rare an entity is, and the tokens that it shares with the passage."""
        passage, mention, definitions = _parts_of(question)
        return {
            "lookup": self.named_by(mention, question.given),
            "rarity": (-self.material.mention_counts[question.given]).tolist(),
            "shared_tokens": [overlap(passage, each) for each in definitions],
        }

    def comparisons(self, question: Example) -> list[Comparisons]:
        passage, mention, definitions = _parts_of(question)
        return [[(query, each) for each in definitions] for query in (passage, mention)]

    def own_use(self, backbone: Untouched) -> str:
        """The probe does not use the head."""
        return "untouched_backbone"

    def _ties_and_verdicts(self, encoder: Encoder, examples: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor]:
        states = encoder.pool(rows_of(examples)).split([len(example.rows[0].spans) for example in examples])
        parts = [(own[0], *own[1:].chunk(2)) for own in states]
        return (
            side_by_side(cosines(mention, definitions) for mention, definitions, _ in parts),
            side_by_side(self.head(separators)[:, 0].float() for *_, separators in parts),
        )


def _parts_of(question: Example) -> tuple[list[int], list[int], list[list[int]]]:
    """The tokens of the passage, of the mention and of each definition."""
    (row,) = question.rows
    mention, *definitions = (row.ids[span.start : span.stop] for span in row.spans[: len(question.given) + 1])
    return row.ids[1 : row.spans[1].start - 1], mention, definitions

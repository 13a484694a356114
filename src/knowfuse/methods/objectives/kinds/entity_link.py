from __future__ import annotations

from collections.abc import Sequence
from random import Random

import torch

from ..choosing import Choosing, Comparisons, cosines, overlap, side_by_side
from ..encoder import Encoder
from ..material import Split
from ..objective import Example, rows_of
from ..passages import Passage, Passages
from ..spelling import Row

MOST_RIGHT = 4


class EntityLink(Choosing):
    """A mention's entity among candidates (KnowBERT): `-log sum(p(right))`, with `p = softmax(20 cos(mention, e))`.

    It needs a corpus, best one with links. `e` is the mean state of an entity's name and description. Namesakes that a
    link rules out are the first wrong candidates; without a link, any of them is right. A mention whose spelling would
    give the answer away is masked. The probe asks the same of held-out passages.
    """

    name = "entity_link"
    needs = ("corpus",)

    def items(self, split: Split) -> Passages:
        return split.passages.where(lambda passage: passage.mentions)

    def offer(self, item: Passage, num_wrong: int, random: Random) -> Example | None:
        knowledge, spell = self.material.knowledge, self.material.spell
        mention = random.choice(item.mentions)
        right = random.sample(mention.entities, min(len(mention.entities), MOST_RIGHT))
        wordings = set(map(knowledge.described_name, right))
        rivals = [each for each in mention.rivals if knowledge.described_name(each) not in wordings]
        wrong = random.sample(rivals, min(len(rivals), num_wrong))
        wrong += self.material.negatives.entities([*mention.entities, *wrong], num_wrong - len(wrong), random)
        if not wrong:
            return None
        is_evident = mention.by_name and not rivals
        query = Row(item.masking(mention, spell.mask) if is_evident else item.ids, [mention.span])
        candidates = [spell.row(spell(knowledge.described_name(entity))) for entity in (*right, *wrong)]
        return Example([query, *candidates], range(len(right)), [*right, *wrong])

    def scores(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        states = encoder.pool(rows_of(examples)).split([len(example.rows) for example in examples])
        return side_by_side(cosines(own[0], own[1:]) for own in states)

    def clues(self, question: Example) -> dict[str, list[float]]:
        """Whose name the mention is, how often a candidate is mentioned, and the tokens that they share."""
        with_passage, with_mention = self.comparisons(question)
        return {
            "lookup": self.named_by(with_mention[0][0], question.given),
            "frequency": self.material.mention_counts[question.given].tolist(),
            "tokens_shared_with_the_passage": [overlap(*pair) for pair in with_passage],
            "tokens_shared_with_the_mention": [overlap(*pair) for pair in with_mention],
        }

    def comparisons(self, question: Example) -> list[Comparisons]:
        query, *candidates = question.rows
        mention = [query.ids[at] for at in query.spans[0]]
        return [[(tokens, each.ids[1:-1]) for each in candidates] for tokens in (query.ids[1:-1], mention)]

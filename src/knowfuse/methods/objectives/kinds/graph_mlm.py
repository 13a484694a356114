from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate, chain, pairwise
from random import Random

from ....knowledge.graphs.graph import HEAD
from ..masking import Masking
from ..material import Split
from ..objective import Example
from ..passages import Passage, Passages

MOST_TRIPLES = 4


class GraphMLM(Masking):
    """MLM over a passage and the triples of its entities (CoLAKE): `-mean log p(token | passage, triples)`.

    It needs a corpus and triples. Up to four follow the passage, as `head relation tail [SEP]`. Words, relations and
    tails are masked as wholes, and a head is hidden with its mention, so that it cannot be copied. The probe masks
    the words of a held-out passage.
    """

    name = "graph_mlm"
    needs = ("corpus", "triples")

    def items(self, split: Split) -> Passages:
        return split.passages.where(self._heads)

    def items_learned_last(self) -> Passages:
        """Also, for the head of each held-out triple, the first trained passage that mentions it."""
        waiting = set(self.material.learned_last.triples[:, HEAD].tolist())

        def is_first(passage: Passage) -> bool:
            found = waiting.intersection(entity for mention in passage.mentions for entity in mention.entities)
            waiting.difference_update(found)
            return bool(found)

        return self.items(self.material.learned_last) + self.material.trained.passages.where(is_first)

    def example(self, item: Passage, random: Random) -> Example:
        return self._joined(item, random, is_question=False)

    def question(self, item: Passage, random: Random) -> Example:
        return self._joined(item, random, is_question=True)

    def _joined(self, passage: Passage, random: Random, is_question: bool) -> Example:
        knowledge, spell = self.material.knowledge, self.material.spell
        ids, heads, nodes = list(passage.ids), [], []
        for head, relation, tail in self._triples(passage, random):
            parts = [spell(knowledge.name(head)), spell(knowledge.relations[relation]), spell(knowledge.name(tail))]
            if len(ids) + sum(map(len, parts)) < self.material.longest_row:
                own, *others = (range(*each) for each in pairwise(accumulate(map(len, parts), initial=len(ids))))
                ids += [*chain(*parts), spell.separator]
                heads.append((head, own))
                nodes += [] if is_question else others
        chosen = self.choose([*self.units(passage.words), *nodes], random)
        example = self.masked(ids, chosen, None if is_question else random)
        (row,) = example.rows
        hidden = {at for each in passage.mentions if row.targets.keys() & each.span for at in each.entities}
        for head, own in heads:
            if head in hidden:
                row.ids[own.start : own.stop] = [spell.mask] * len(own)
        return example

    def _heads(self, passage: Passage) -> list[int]:
        entities = dict.fromkeys(entity for mention in passage.mentions for entity in mention.entities)
        return [entity for entity in entities if len(self.material.facts.about(entity))]

    def _triples(self, passage: Passage, random: Random) -> Iterable[tuple[int, ...]]:
        """Each entity gives one before any gives two."""
        heads = self._heads(passage)
        owns = map(self.material.facts.about, (random.sample(heads, len(heads)) * MOST_TRIPLES)[:MOST_TRIPLES])
        return dict.fromkeys(tuple(own[random.randrange(len(own))].tolist()) for own in owns)

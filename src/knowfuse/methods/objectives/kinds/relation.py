from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from itertools import combinations
from random import Random

import torch
from torch import nn

from ....knowledge.entities import Facts
from ..encoder import Encoder
from ..material import Material, Split
from ..objective import Example, Objective, rows_of
from ..passages import Passage, Passages
from ..spelling import Row

UNRELATED_SHARE = 0.25
# Those of each pair of mentions that has some, by their numbers in the order of the text.
Classes = dict[tuple[int, int], set[int]]


class Relation(Objective):
    """The relation between two mentions (K-Adapter): `-log sum(p(right))`, with `p = softmax(W [first; second])`.

    It needs a corpus and triples: two mentions are taken to state any triple between their entities. Each relation is
    a class for each direction, and one more is for pairs with none. The probe asks the same of held-out passages,
    about entities that no training passage relates.
    """

    name = "relation"
    needs = ("corpus", "triples")

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        self.unrelated = 2 * len(material.knowledge.relations)
        self.head = nn.Linear(2 * material.width, self.unrelated + 1)

    def items(self, split: Split) -> Passages:
        if split is self.material.trained:
            return split.passages.where(self._related)
        return split.passages.where(lambda passage: self._related(passage, self._trained_pairs))

    def items_learned_last(self) -> Passages:
        """Also the trained passages that state a held-out triple."""
        material = self.material
        new = Facts(material.learned_last.triples, len(material.knowledge.entities))

        def states_one(passage: Passage) -> bool:
            return any(self._stated(passage, new))

        return material.learned_last.passages.where(self._related) + material.trained.passages.where(states_one)

    def example(self, item: Passage, random: Random) -> Example:
        return self._about_a_pair(item, self._related(item), random)

    def question(self, item: Passage, random: Random) -> Example:
        return self._about_a_pair(item, self._related(item, self._trained_pairs) or self._related(item), random)

    def _about_a_pair(self, item: Passage, related: Classes, random: Random) -> Example:
        pair, right = random.choice(sorted(related.items()))
        if random.random() < UNRELATED_SHARE:
            pairs = list(combinations(range(len(item.mentions)), 2))
            unrelated = (each for each in random.sample(pairs, len(pairs)) if self._are_unrelated(item, *each))
            pair, right = next(((each, {self.unrelated}) for each in unrelated), (pair, right))
        return Example([Row(item.ids, [item.mentions[at].span for at in pair])], sorted(right))

    def scores(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        return self.head(encoder.pool(rows_of(examples)).view(len(examples), -1))

    def is_looked_up(self, has_held_out: bool) -> bool:
        """Only the passages are held out. The right class of two mentions is what a lookup of their entities gives."""
        return True

    @cached_property
    def _trained_pairs(self) -> set[frozenset[int]]:
        triples = (triple for passage in self.material.trained.passages for triple, *_ in self._stated(passage))
        return {frozenset([head, tail]) for head, _, tail in triples}

    def _related(self, passage: Passage, left_out: Container[frozenset[int]] = ()) -> Classes:
        classes, is_left_out = defaultdict(set), set()
        for (head, relation, tail), first, second in self._stated(passage):
            classes[pair := (min(first, second), max(first, second))].add(2 * relation + (first > second))
            is_left_out |= {pair} if frozenset([head, tail]) in left_out else set()
        return {pair: own for pair, own in classes.items() if pair not in is_left_out}

    def _stated(self, passage: Passage, facts: Facts | None = None) -> Iterator[tuple[list[int], int, int]]:
        """Each triple between two of its mentions, with their numbers."""
        places = defaultdict(list)
        for at, mention in enumerate(passage.mentions):
            for entity in mention.entities:
                places[entity].append(at)
        for triple in (facts or self.material.facts).between(list(places), list(places)).tolist():
            yield from (
                (triple, one, other) for one in places[triple[0]] for other in places[triple[2]] if one != other
            )

    def _are_unrelated(self, passage: Passage, first: int, second: int) -> bool:
        return self.material.negatives.are_unrelated(
            passage.mentions[first].entities, passage.mentions[second].entities
        )

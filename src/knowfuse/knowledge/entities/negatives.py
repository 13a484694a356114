"""The one sampler of wrong answers."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from random import Random

import numpy as np

from ..graphs.graph import HEAD, TAIL
from .base import KnowledgeBase
from .facts import Facts
from .mentions import fold
from .pairs import NamePairs

TRIES = 20


class Negatives:
    """Draws wrong entities as often as they are right elsewhere, so that being common gives no answer away.

    Where such draws keep failing, any entity serves. A method may return fewer than `count`, if no more are found.

    Args:
        trained: The triples that stand-ins are drawn from. All of the knowledge's count as true.
        mention_counts: How often the corpus mentions each entity.
    """

    def __init__(self, knowledge: KnowledgeBase, trained: Facts, mention_counts: np.ndarray) -> None:
        self.knowledge, self.trained, self.mention_counts = knowledge, trained, mention_counts
        self.true = NamePairs(knowledge, np.concatenate([knowledge.triples, *knowledge.set_aside.values()]))
        self._pools: dict[int | None, tuple[np.ndarray, np.ndarray]] = {}

    def by_counts(self, mention_counts: np.ndarray) -> Negatives:
        """The same sampler for another text."""
        other = copy.copy(self)
        other.mention_counts, other._pools = mention_counts, {}
        return other

    def are_unrelated(self, first: Iterable[int], second: Sequence[int]) -> bool:
        """Whether no triple links these, or any of their namesakes, by any relation and in either direction."""
        return not any(self.true.links(one, other) for one in first for other in second)

    def triples(self, triple: Sequence[int], count: int, random: Random) -> list[tuple[int, ...]]:
        """Copies with another head or another tail, whose two ends are unrelated."""
        like, wrong = self.trained.of_relation(triple[1]), dict[tuple[int, ...], None]()
        for attempt in range(2 * TRIES * count):
            changed, end = list(triple), random.choice([HEAD, TAIL])
            if len(like) and attempt < TRIES * count:
                changed[end] = int(self.trained.triples[like[random.randrange(len(like))], end])
            else:
                changed[end] = random.randrange(len(self.knowledge.entities))
            if self.are_unrelated([changed[HEAD]], [changed[TAIL]]) and self._differ(changed[HEAD], [changed[TAIL]]):
                wrong[tuple(changed)] = None
                if len(wrong) == count:
                    break
        return list(wrong)

    def entities(
        self,
        right: Sequence[int],
        count: int,
        random: Random,
        of_type: int | None = None,
        fits: Callable[[int], bool] = lambda entity: True,
    ) -> list[int]:
        """Entities that share no name, alias or description with any of `right`, nor with each other."""
        found: list[int] = []
        for entity in islice(self._draws(of_type, TRIES * count, random), 2 * TRIES * count):
            if len(found) == count:
                break
            if fits(entity) and self._differ(entity, [*right, *found]):
                found.append(entity)
        return found

    def _draws(self, of_type: int | None, by_frequency: int, random: Random) -> Iterator[int]:
        if of_type not in self._pools:
            types = self.knowledge.entity_types
            pool = np.arange(len(self.mention_counts)) if of_type is None else types[types[:, 1] == of_type, 0]
            self._pools[of_type] = pool, self.mention_counts[pool].cumsum()
        pool, sums = self._pools[of_type]
        for _ in range(by_frequency if sums[-1] else 0):
            yield int(pool[sums.searchsorted(random.random() * sums[-1], "right")])
        while True:
            yield int(pool[random.randrange(len(pool))])

    def _differ(self, entity: int, others: Sequence[int]) -> bool:
        return self._wordings(entity).isdisjoint(chain.from_iterable(map(self._wordings, others)))

    def _wordings(self, entity: int) -> set[str]:
        return set(map(fold, filter(None, [*self.knowledge.names_of(entity), self.knowledge.description(entity)])))

"""The alignments' losses. A new one is a function, named in `ALIGNMENTS` and in the options."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, relu

from ..descent import Term, trained_table
from ..embedding import margin_for
from ..losses import NEGATIVES, Predictions, Translations, corrupted, draw_from, negative_sampling, translation_margin
from ..table import lengths, unit
from .bridge import Bridge
from .evidence import Passages
from .reading import PADDING, mean_vectors

# The mean length of a word's vector in the losses, whatever it is in the file.
WORD_LENGTH = 5.0
NAME_MARGIN = 0.5
# At 1 the triples would hold every entity where it was.
STRUCTURE_WEIGHT = 0.05


class Space:
    """The words stay. Entities and relations train on in their own space, from which one linear map takes them over.

    The map and the triples are what moves an entity that has no text.
    """

    def __init__(self, words: np.ndarray, entities: np.ndarray, relations: np.ndarray) -> None:
        self.matrix, self.scale = words, WORD_LENGTH / float(lengths(words).mean())
        usual = lengths(entities)[entities.any(1)].mean()
        self.own_entities, self.own_relations = trained_table(entities / usual), trained_table(relations / usual)
        self.map = nn.Linear(entities.shape[1], words.shape[1], bias=False)
        nn.init.eye_(self.map.weight)

    def words(self, rows: Tensor) -> Tensor:
        return torch.from_numpy(self.matrix[rows.numpy()]) * self.scale

    def unmapped(self, rows: Tensor) -> Tensor:
        return normalize(self.own_entities(rows), dim=-1)

    def entities(self, rows: Tensor) -> Tensor:
        return self.map(self.unmapped(rows))

    def relations(self, rows: Tensor) -> Tensor:
        return self.map(self.own_relations(rows))

    @torch.no_grad()
    def aligned(self) -> tuple[np.ndarray, np.ndarray]:
        entities, relations = (torch.arange(each.num_embeddings) for each in (self.own_entities, self.own_relations))
        return self.entities(entities).numpy(), self.relations(relations).numpy()


class Names(Term):
    """Eq. 26: TransE's loss three times, with a name in place of the head, of the tail, and of both."""

    def __init__(self, triples: np.ndarray, names: Tensor, space: Space) -> None:
        super().__init__(triples)
        self.names, self.space, self.pool = names, space, self.examples[:, [0, 2]].unique()

    def draw(self, examples: Tensor) -> Sequence[Tensor]:
        return corrupted(examples, self.pool)

    def loss(self, *drawn: Tensor) -> Tensor:
        ends, relation = torch.stack([drawn[0], *drawn[2:]]), self.space.relations(drawn[1])
        named, own = self.names[ends], self.space.entities(ends)
        mixes = ((named, named), (own, named), (named, own))
        return torch.stack(
            [translation_margin([head[0], tail[1], head[2], tail[3]], relation, NAME_MARGIN, 2) for head, tail in mixes]
        ).sum(0)


class Descriptions(Predictions):
    """Eq. 27: -log p(word | entity) - log p(entity | word), for the words of its description."""

    def draw(self, examples: Tensor) -> Sequence[Tensor]:
        return *super().draw(examples), draw_from(self.examples[:, 0], len(examples), NEGATIVES)

    def loss(self, *drawn: Tensor) -> Tensor:
        entity, word = self.inputs(drawn[0]), self.outputs(drawn[1])
        return negative_sampling(entity, word, self.outputs(drawn[2])) + negative_sampling(
            word, entity, self.inputs(drawn[3])
        )


class RelationMentions(Term):
    """Eq. 24: max(0, 1 - m . r + m . r'), where m is the mean of the words at a pair, and r' another relation."""

    def __init__(self, relations: np.ndarray, mentions: Tensor, choices: Tensor, space: Space) -> None:
        super().__init__(np.c_[np.arange(len(relations)), relations])
        self.mentions, self.choices, self.space = mentions, choices, space

    def draw(self, examples: Tensor) -> Sequence[Tensor]:
        return *examples.unbind(1), draw_from(self.choices, len(examples))

    def loss(self, *drawn: Tensor) -> Tensor:
        at, right, wrong = drawn
        gaps = (self.mentions[at] * (self.space.relations(right) - self.space.relations(wrong))).sum(1)
        return relu(1 - gaps) * (right != wrong)


def structure(bridge: Bridge, space: Space) -> Term:
    """Held-out entities keep their triples: those are all that the alignment has of them."""
    triples = bridge.knowledge.triples[bridge.has_vectors(bridge.knowledge.triples)].astype(np.int64)
    margin = margin_for(space.map.in_features)
    return Translations(triples, space.unmapped, space.own_relations, margin, 1).weighted(STRUCTURE_WEIGHT)


def names(bridge: Bridge, space: Space) -> Term:
    found, table = bridge.trained("names"), np.zeros((len(bridge.ids), bridge.words.size), np.float32)
    table[found.about[:, 0]] = unit(mean_vectors(space.matrix, found.texts))
    return Names(bridge.trained_triples(table.any(1)), torch.from_numpy(table), space)


def descriptions(bridge: Bridge, space: Space) -> Term:
    return Descriptions(_with_each_word(bridge.trained("descriptions")), space.entities, space.words)


def contexts(bridge: Bridge, space: Space) -> Term:
    """Eq. 28."""
    return Predictions(_with_each_word(bridge.trained("contexts")), space.entities, space.words)


def anchors(bridge: Bridge, space: Space) -> Term:
    """Eq. 25, which negative sampling turns into eq. 28, on links in place of names."""
    return Predictions(_with_each_word(bridge.trained("anchors")), space.entities, space.words)


def relation_mentions(bridge: Bridge, space: Space) -> Term:
    found = bridge.trained("pairs")
    mentions = torch.from_numpy(mean_vectors(space.matrix, found.texts.clip(PADDING)) * space.scale)
    return RelationMentions(found.about[:, 1], mentions, torch.from_numpy(np.flatnonzero(bridge.has_relation)), space)


def _with_each_word(found: Passages) -> np.ndarray:
    at, place = np.nonzero(found.texts != PADDING)
    return np.c_[found.about[at, 0], found.texts[at, place]]


ALIGNMENTS: dict[str, Callable[[Bridge, Space], Term]] = {
    each.__name__: each for each in (names, descriptions, contexts, anchors, relation_mentions)
}

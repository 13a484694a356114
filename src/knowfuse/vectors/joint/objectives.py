"""What constraints add to a corpus's loss. A new one is a function, named in `OBJECTIVES` and in the options."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..descent import Term, trained_table
from ..losses import NEGATIVES, Lookup, Predictions, Translations, cosine, draw_from, negative_sampling
from ..pairs import Pairs, both_ways
from .stream import BREAK, Stream

# Cosines are multiplied by this before a sigmoid, which would otherwise stay nearly linear.
SHARPNESS = 5.0
SYNONYM, PLACES_OF_A_WORD = "synonym", 200


@dataclass
class Material:
    """`words` gives the vectors that are saved. `tables` are what the terms train besides the model's two."""

    pairs: Pairs
    stream: Stream
    words: Lookup
    inputs: nn.Embedding
    outputs: nn.Embedding
    window: int
    relation_weights: dict[str, float]
    tables: list[nn.Embedding] = field(default_factory=list)


class Groups:
    """The second column of some pairs, by their first."""

    def __init__(self, pairs: np.ndarray | Tensor) -> None:
        pairs = torch.as_tensor(pairs)
        self.keys, self.members = pairs[pairs[:, 0].argsort(stable=True)].T.contiguous()

    def sizes(self, keys: Tensor) -> Tensor:
        return torch.searchsorted(self.keys, keys.contiguous(), right=True) - self._starts(keys)

    def draw(self, keys: Tensor) -> Tensor:
        """A random member for each key, which must have some."""
        return self.members[self._starts(keys) + torch.randint(2**62, keys.shape) % self.sizes(keys)]

    def _starts(self, keys: Tensor) -> Tensor:
        return torch.searchsorted(self.keys, keys.contiguous())


class RelatedPredictions(Term):
    """Eq. 12: -weight(relation) log p(related word | the context of a word). `links` are triples of words."""

    def __init__(self, links: np.ndarray, weights: Tensor, material: Material) -> None:
        super().__init__(links)
        self.weights, self.material, ids = weights, material, material.stream.ids
        # The last share is that of `BREAK`.
        shares = np.zeros(len(material.stream.counts) + 1, np.float32)
        shares[links[:, 0]] = PLACES_OF_A_WORD / material.stream.counts[links[:, 0]]
        places = np.flatnonzero(torch.rand(len(ids)).numpy() < shares[ids])
        self.places = Groups(np.c_[ids[places], places])

    def draw(self, examples: Tensor) -> Sequence[Tensor]:
        word, relation, related = examples.unbind(1)
        contexts = self.material.stream.contexts(self.places.draw(word).numpy(), self.material.window)
        return torch.from_numpy(contexts), relation, related, draw_from(self.examples[:, 2], len(word), NEGATIVES)

    def loss(self, *drawn: Tensor) -> Tensor:
        contexts, relation, related, wrong = drawn
        is_word, outputs = (contexts != BREAK)[..., None], self.material.outputs
        mean = (self.material.inputs(contexts.clamp_min(0)) * is_word).sum(1) / is_word.sum(1).clamp_min(1)
        return self.weights[relation] * negative_sampling(mean, outputs(related), outputs(wrong))


class Categories(Term):
    """Eq. 14: |w - v| for a word and a random member of its category, so a pair in a small category weighs more.

    The vectors are centred and of length 1 here. Otherwise the loss is lowest where all shrink to one point.
    """

    def __init__(self, members: np.ndarray, words: Lookup) -> None:
        super().__init__(members)
        self.groups, self.words = Groups(self.examples.flip(1)), words

    def draw(self, examples: Tensor) -> Sequence[Tensor]:
        return examples[:, 0], self.groups.draw(examples[:, 1])

    def loss(self, *drawn: Tensor) -> Tensor:
        vectors = self.words(torch.stack(drawn))
        word, member = functional.normalize(vectors - vectors.mean((0, 1)), dim=-1)
        return (word - member).norm(dim=1)


class Contrast(Term):
    """Eq. 15: -log sigmoid(sign sim(u, w)), where the sign is 1 for synonyms and -1 for antonyms."""

    def __init__(self, pairs: np.ndarray, sign: int, words: Lookup) -> None:
        super().__init__(pairs)
        self.sign, self.words = sign, words

    def loss(self, *drawn: Tensor) -> Tensor:
        return -functional.logsigmoid(self.sign * SHARPNESS * cosine(*self.words(torch.stack(drawn))))


class Ordinal(Term):
    """Eq. 16: sigmoid(sim(word, farther) - sim(word, nearer)). `rule` draws these three for some examples."""

    def __init__(
        self, examples: np.ndarray | Tensor, rule: Callable[[Tensor], Sequence[Tensor]], words: Lookup
    ) -> None:
        super().__init__(examples)
        self.rule, self.words = rule, words

    def draw(self, examples: Tensor) -> Sequence[Tensor]:
        return self.rule(examples)

    def loss(self, *drawn: Tensor) -> Tensor:
        word, nearer, farther = self.words(torch.stack(list(drawn)))
        return torch.sigmoid(SHARPNESS * (cosine(word, farther) - cosine(word, nearer)))


class RelatedContexts(Term):
    """Eq. 17: |w - c|^2 / 2, for a word's vector and a related word's vector as context."""

    def __init__(self, pairs: np.ndarray, inputs: Lookup, outputs: Lookup) -> None:
        super().__init__(pairs)
        self.inputs, self.outputs = inputs, outputs

    def loss(self, *drawn: Tensor) -> Tensor:
        return (self.inputs(drawn[0]) - self.outputs(drawn[1])).square().sum(1) / 2


def related_words(material: Material) -> list[Term]:
    return [Predictions(material.pairs.related(), material.inputs, material.outputs)]


def related_predictions(material: Material) -> list[Term]:
    pairs = material.pairs
    synonyms = np.insert(both_ways(pairs.synonyms), 1, len(pairs.relations), 1)
    weights = torch.tensor([material.relation_weights.get(name, 1.0) for name in (*pairs.relations, SYNONYM)])
    return [RelatedPredictions(np.concatenate([synonyms, pairs.triples]), weights, material)]


def translations(material: Material) -> list[Term]:
    relations = trained_table(torch.zeros(len(material.pairs.relations), material.inputs.embedding_dim))
    material.tables.append(relations)
    return [Translations(material.pairs.triples, material.words, relations, margin=1.0, norm=2)]


def categories(material: Material) -> list[Term]:
    return [Categories(material.pairs.categories, material.words)]


def contrast(material: Material) -> list[Term]:
    pairs = material.pairs
    # Lexicons have far fewer antonyms than synonyms.
    alpha = max(1, len(pairs.synonyms) / max(1, len(pairs.antonyms))) ** 0.5
    return [Contrast(pairs.synonyms, 1, material.words), Contrast(pairs.antonyms, -1, material.words).weighted(alpha)]


def ordinal(material: Material) -> list[Term]:
    """Nearer and farther: a synonym and an antonym; a word in the category and one outside; a parent and its own."""
    pairs, words = material.pairs, material.words
    synonyms, antonyms = Groups(both_ways(pairs.synonyms)), torch.from_numpy(both_ways(pairs.antonyms))
    members = torch.from_numpy(pairs.categories)
    in_category, categories_of = Groups(members.flip(1)), {(word, kind) for word, kind in pairs.categories.tolist()}
    steps = torch.from_numpy(pairs.ends("triples")[np.isin(pairs.triples[:, 1], pairs.hypernym_relations)])
    parents = Groups(steps)

    def by_meaning(examples: Tensor) -> Sequence[Tensor]:
        return examples[:, 0], synonyms.draw(examples[:, 0]), examples[:, 1]

    def by_category(examples: Tensor) -> Sequence[Tensor]:
        nearer, farther = in_category.draw(examples[:, 1]), draw_from(members[:, 0], len(examples))
        is_inside = torch.tensor(
            [each in categories_of for each in zip(farther.tolist(), examples[:, 1].tolist(), strict=True)]
        )
        return [each[~is_inside & (nearer != examples[:, 0])] for each in (examples[:, 0], nearer, farther)]

    def by_tree(examples: Tensor) -> Sequence[Tensor]:
        return *examples.unbind(1), parents.draw(examples[:, 1])

    return [
        Ordinal(antonyms[synonyms.sizes(antonyms[:, 0]) > 0], by_meaning, words),
        Ordinal(members, by_category, words),
        Ordinal(steps[parents.sizes(steps[:, 1]) > 0], by_tree, words),
    ]


def related_contexts(material: Material) -> list[Term]:
    pairs = np.concatenate([both_ways(material.pairs.synonyms), material.pairs.ends("triples")])
    return [RelatedContexts(pairs, material.inputs, material.outputs)]


class Objective(NamedTuple):
    """`weight` is what a user's weight of 1 stands for."""

    terms: Callable[[Material], list[Term]]
    kinds: tuple[str, ...]
    weight: float = 1.0


OBJECTIVES = {
    "related_words": Objective(related_words, ("synonyms", "triples")),
    "related_predictions": Objective(related_predictions, ("synonyms", "triples"), 3),
    "translations": Objective(translations, ("triples",)),
    "categories": Objective(categories, ("categories",), 0.5),
    "contrast": Objective(contrast, ("synonyms", "antonyms"), 3),
    "ordinal": Objective(ordinal, ("synonyms", "antonyms", "triples", "categories")),
    "related_contexts": Objective(related_contexts, ("synonyms", "triples"), 0.5),
}

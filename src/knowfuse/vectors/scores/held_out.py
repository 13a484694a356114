"""How well vectors of words keep constraints that they were not trained on. Each score is an AUC: chance is a half."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import InputError
from ..constraints import Constraints
from ..options import RefineOptions, TrainOptions
from ..pairs import Pairs, both_ways, pair_keys
from ..table import Vectors, unit
from .rows import Score, score
from .test_sets import TestSets

RIVALS = 500
CHANCE = {"chance": 0.5}
_NEEDS = {
    "synonyms": "--synonyms, or --knowledge with aliases or --synonym_relations",
    "antonyms": "--antonyms, or --knowledge with --antonym_relations",
    "triples": "--knowledge with triples",
    "categories": "--knowledge whose entities have types",
}


class WordProbe:
    """Splits the `usable` constraints, of the `kinds` that a method uses, into `trained` and `held`."""

    def __init__(
        self,
        vectors: Vectors,
        constraints: Constraints,
        kinds: tuple[str, ...],
        tests: TestSets | None,
        settings: RefineOptions | TrainOptions,
    ) -> None:
        self.constraints, self.kinds, self.tests = constraints, kinds, tests or TestSets()
        given = constraints.pairs.only(*kinds)
        self.covered = constraints.among(vectors)
        usable = self.covered.only(*kinds)
        if not len(given.words()):
            raise InputError(f"{settings.title} needs {'; or '.join(_NEEDS[kind] for kind in kinds)}")
        if not len(usable.words()):
            theirs, ours = (repr(each[:3]) for each in (vectors.keys, [constraints.words[at] for at in given.words()]))
            raise InputError(
                f"no constraint has a vector for both words: there are vectors for {theirs}, and constraints on {ours}"
            )
        if settings.unseen_words:
            settings.require(bool(self.tests.sets), "unseen_words", "given with --similarity or --analogies")
            usable = usable.without_words(self.tests.word_rows(vectors))
            settings.require(bool(len(usable.words())), "unseen_words", "left out: every constraint names a test word")
        self.usable = usable
        self.trained, self.held = usable.split(settings.probe_fraction, settings.max_probe_samples, settings.seed)

    def summary(self) -> dict[str, Any]:
        stages = {"with_vectors": self.covered, "trained": self.trained, "held_out": self.held}
        counts = {name: pairs.counts() for name, pairs in stages.items()}
        return {**self.constraints.summary(), **counts, "kinds_used": list(self.kinds)}

    def held_out_scores(self, after: np.ndarray, before: np.ndarray | None) -> list[Score]:
        return [
            score(f"held-out {name}", "auc", None if before is None else measure(before), measure(after), None, CHANCE)
            for name, measure in _measures(self.trained, self.held)
        ]


def _measures(trained: Pairs, held: Pairs) -> Iterator[tuple[str, Callable[[np.ndarray], np.ndarray]]]:
    # A triple and its inverse are one question.
    held = replace(held, triples=held.triples[np.unique(pair_keys(held.triples), return_index=True)[1]])

    def rivals(kind: str) -> np.ndarray:
        """Words that such constraints name, so that being named at all tells nothing."""
        return np.random.default_rng(0).choice(np.concatenate([trained.ends(kind), held.ends(kind)]).ravel(), RIVALS)

    def nearer(kind: str) -> Callable[[np.ndarray], np.ndarray]:
        return lambda matrix: _nearer(matrix, held.ends(kind), rivals(kind))

    if len(held.synonyms):
        yield "synonyms", nearer("synonyms")
    if len(held.antonyms) and len(held.synonyms):
        yield "antonyms against synonyms", lambda matrix: _contrast(matrix, held)
    elif len(held.antonyms):
        yield "antonyms", lambda matrix: 1 - nearer("antonyms")(matrix)
    if len(held.triples):
        yield "related words", nearer("triples")
        yield "translations", lambda matrix: _translated(matrix, trained, held, rivals("triples"))
    if len(held.categories) and len(np.unique(trained.categories[:, 1])) > 1:
        yield "categories", lambda matrix: _categorised(matrix, trained, held)


def _share_below(own: np.ndarray, others: np.ndarray, counts: np.ndarray | bool = True) -> np.ndarray:
    """For each row, the share of `others` that `own` beats. A tie is half."""
    wins = (np.sign(own[:, None] - others) + 1) / 2
    counts = np.broadcast_to(counts, wins.shape)
    return ((wins * counts).sum(1) + 0.5 * ~counts.any(1)) / np.maximum(counts.sum(1), 1)


def _strangers(ends: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    return (rivals != ends[:, :1]) & (rivals != ends[:, -1:])


def _cosines(matrix: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    return unit(matrix[pairs.T]).prod(0).sum(1)


def _nearer(matrix: np.ndarray, pairs: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """A word is nearer to its partner than to a rival."""
    pairs = both_ways(pairs)
    others = unit(matrix[pairs[:, 0]]) @ unit(matrix[rivals]).T
    return _share_below(_cosines(matrix, pairs), others, _strangers(pairs, rivals)).reshape(2, -1).mean(0)


def _contrast(matrix: np.ndarray, held: Pairs) -> np.ndarray:
    """Two antonyms are farther apart than two synonyms."""
    return _share_below(-_cosines(matrix, held.antonyms), -_cosines(matrix, held.synonyms)[None])


def _translated(matrix: np.ndarray, trained: Pairs, held: Pairs, rivals: np.ndarray) -> np.ndarray:
    """The head, moved by its relation's mean offset in training, is nearer to the tail than to a rival."""
    offsets = np.zeros((len(trained.relations), matrix.shape[1]))
    for relation in np.intersect1d(held.triples[:, 1], trained.triples[:, 1]):
        own = trained.triples[trained.triples[:, 1] == relation][:100_000]
        offsets[relation] = (unit(matrix[own[:, 2]]) - unit(matrix[own[:, 0]])).mean(0)
    moved = unit(matrix[held.triples[:, 0]]) + offsets[held.triples[:, 1]]
    right = (moved * unit(matrix[held.triples[:, 2]])).sum(1)
    return _share_below(right, moved @ unit(matrix[rivals]).T, _strangers(held.triples, rivals))


def _categorised(matrix: np.ndarray, trained: Pairs, held: Pairs) -> np.ndarray:
    """A word is nearer to the centre of its category than to that of one which it is not in."""
    centres = np.zeros((1 + max(trained.categories[:, 1].max(), held.categories[:, 1].max()), matrix.shape[1]))
    np.add.at(centres, trained.categories[:, 1], unit(matrix[trained.categories[:, 0]]))
    words, at = np.unique(held.categories[:, 0], return_inverse=True)
    is_other = np.tile(centres.any(1), (len(words), 1))
    is_other[at, held.categories[:, 1]] = False
    cosines = unit(matrix[held.categories[:, 0]]) @ unit(centres).T
    return _share_below(cosines[np.arange(len(at)), held.categories[:, 1]], cosines, is_other[at])

"""Constraints as numbers, and their split into those to train on and those to measure with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

KINDS = ("synonyms", "antonyms", "triples", "categories")


@dataclass
class Pairs:
    """
    Attributes:
        synonyms, antonyms: `(n, 2)`: two words, in no direction. A pair that is both counts as antonyms.
        triples: `(n, 3)`: a word, one of the other `relations`, and a word.
        categories: `(n, 2)`: a word and one of its categories.
    """

    synonyms: np.ndarray
    antonyms: np.ndarray
    triples: np.ndarray
    categories: np.ndarray
    relations: list[str]
    hypernym_relations: list[int]

    def counts(self) -> dict[str, int]:
        return {kind: len(getattr(self, kind)) for kind in KINDS}

    def ends(self, kind: str) -> np.ndarray:
        """`(n, 2)`: the words of each. A category's member is both."""
        return getattr(self, kind)[:, [0, 0 if kind == "categories" else -1]]

    def words(self, *kinds: str) -> np.ndarray:
        return np.unique(np.concatenate([self.ends(kind).ravel() for kind in kinds or KINDS]))

    def related(self) -> np.ndarray:
        """Synonyms and the ends of triples, in both directions."""
        return both_ways(undirected(np.concatenate([self.synonyms, self.ends("triples")])))

    def where(self, keeps: Callable[[str], Any]) -> Pairs:
        return replace(self, **{kind: getattr(self, kind)[keeps(kind)] for kind in KINDS})

    def only(self, *kinds: str) -> Pairs:
        return self.where(lambda kind: np.full(len(getattr(self, kind)), kind in kinds))

    def without_words(self, words: np.ndarray) -> Pairs:
        return self.where(lambda kind: ~np.isin(self.ends(kind), words).any(1))

    def renumbered(self, rows: np.ndarray) -> Pairs:
        """Each word becomes its row. Those that have a word with a negative row are left out."""
        kept = self.without_words(np.flatnonzero(rows < 0))
        for kind in KINDS:
            columns = [0] if kind == "categories" else [0, -1]
            getattr(kept, kind)[:, columns] = rows[getattr(kept, kind)[:, columns]]
        return kept.tidied()

    def tidied(self) -> Pairs:
        """Each once, and none of a word with itself."""
        synonyms, antonyms = undirected(self.synonyms), undirected(self.antonyms)
        triples = np.unique(self.triples[self.triples[:, 0] != self.triples[:, 2]], axis=0)
        return replace(
            self,
            synonyms=synonyms[~np.isin(pair_keys(synonyms), pair_keys(antonyms))],
            antonyms=antonyms,
            triples=triples[~np.isin(pair_keys(triples), pair_keys(antonyms))],
            categories=np.unique(self.categories, axis=0),
        )

    def split(self, fraction: float, most: int, seed: int) -> tuple[Pairs, Pairs]:
        """Two words that are held out have no link left for training, of any kind or in either direction."""
        random, chosen = np.random.default_rng(seed), []
        for kind in KINDS:
            keys = np.unique(pair_keys(self.ends(kind)))
            chosen.append(random.choice(keys, min(most, int(fraction * len(keys))), replace=False))
        is_held = {kind: np.isin(pair_keys(self.ends(kind)), np.concatenate(chosen)) for kind in KINDS}
        return self.where(lambda kind: ~is_held[kind]), self.where(is_held.__getitem__)


def pair_keys(pairs: np.ndarray) -> np.ndarray:
    """One number for a row's first and last, in whichever order."""
    first, last = pairs[:, 0].astype(np.int64), pairs[:, -1].astype(np.int64)
    return np.minimum(first, last) << 32 | np.maximum(first, last)


def undirected(pairs: np.ndarray) -> np.ndarray:
    keys = np.unique(pair_keys(pairs[pairs[:, 0] != pairs[:, 1]]))
    return np.c_[keys >> 32, keys & 0xFFFFFFFF]


def both_ways(pairs: np.ndarray) -> np.ndarray:
    return np.concatenate([pairs, pairs[:, ::-1]])

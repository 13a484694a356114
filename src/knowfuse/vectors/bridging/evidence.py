"""What the knowledge and a corpus say about each entity, in words that have vectors."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property
from itertools import product
from random import Random
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...knowledge.corpora import Corpus
from ...knowledge.corpora.links import LinkedText
from ...knowledge.entities import KnowledgeBase, Linker, Mention
from ...knowledge.entities.linking import SENTENCE_END
from .reading import WordReader, has_words, padded

NAME_LENGTH, TEXT_LENGTH, WINDOW = 8, 32, 8
# In a passage about a pair, these stand for the two mentions.
HEAD_MARK, TAIL_MARK = -2, -3
MOST_PASSAGES, MOST_MEANINGS, PAIR_MARGIN = 16, 3, 3


LISTED = ("names", "descriptions")


class Passages(NamedTuple):
    """`about` is `(n, 1)` with an entity for each of `texts`, or `(n, 3)` with a triple."""

    about: np.ndarray
    texts: np.ndarray

    def where(self, keeps: np.ndarray) -> Passages:
        return Passages(self.about[keeps], self.texts[keeps])

    def first_of_each(self) -> Passages:
        return self.where(np.unique(self.about[:, 0], return_index=True)[1])


class Evidence:
    """Each kind is `Passages`: names, descriptions and, from the corpus, those of these that are `sought`.

    - contexts: the words around a name. One that a few entities share counts for each, or for those that are held out.
    - references: the same, with the name.
    - anchors: the words around a link that the corpus gives.
    - pairs: the words between and beside two mentions in a sentence, whose entities a triple links.
    """

    def __init__(
        self,
        knowledge: KnowledgeBase,
        reader: WordReader,
        corpus: Corpus | None,
        seed: int,
        sought: Collection[str],
        is_held: np.ndarray,
    ) -> None:
        self.knowledge, self.reader, self.corpus, self.seed = knowledge, reader, corpus, seed
        self.sought, self.is_held = sought, is_held
        self.linker, self._found = Linker(knowledge), dict[str, Passages]()

    def __getitem__(self, kind: str) -> Passages:
        if kind not in self._found:
            self._found[kind] = self._listed(kind) if kind in LISTED else self._samples[kind].passages()
        return self._found[kind]

    def require(self, kind: str, method: str) -> None:
        if kind not in LISTED and self.corpus is None:
            raise InputError(f"{method} needs --corpus")
        if not len(self[kind].about):
            raise InputError(f"{method} has nothing to train on: {_WHY_NONE[kind]}")

    def _listed(self, kind: str) -> Passages:
        column, length = ("name", NAME_LENGTH) if kind == "names" else ("description", TEXT_LENGTH)
        texts = self.reader.padded(self.knowledge.entities[column].to_pylist(), length)
        return Passages(np.arange(len(texts))[:, None], texts).where(has_words(texts))

    @cached_property
    def _samples(self) -> dict[str, _Sample]:
        """All in one pass, since a corpus may be a stream."""
        samples = {kind: _Sample(3 if kind == "pairs" else 1, Random(self.seed)) for kind in self.sought}
        for text, mentions in self.linker.link(self.corpus or ()):
            is_linked = isinstance(text, LinkedText)
            by_name = self.linker.finder.find(text) if is_linked else mentions
            if not (mentions or by_name):
                continue
            rows, starts = self.reader.located(text)
            found = {"contexts": by_name, "references": mentions, "anchors": mentions if is_linked else []}
            for kind in found.keys() & samples.keys():
                for mention in (each for each in found[kind] if len(each.entities) <= MOST_MEANINGS):
                    start, end = starts.searchsorted([mention.start, mention.end])
                    name = rows[start : end if kind == "references" else start]
                    for entity in [each for each in mention.entities if self.is_held[each]] or mention.entities:
                        samples[kind].offer((entity,), rows[:start][-WINDOW:], name, rows[end:][:WINDOW])
            if "pairs" in samples:
                self._offer_pairs(samples["pairs"], text, mentions, rows, starts)
        if self.corpus is not None:
            self.corpus.require_text()
        return samples

    def _offer_pairs(
        self, sample: _Sample, text: str, mentions: list[Mention], rows: np.ndarray, starts: np.ndarray
    ) -> None:
        located: list[Any] = [(each, *starts.searchsorted([each.start, each.end])) for each in mentions]
        for at, (first, first_start, first_end) in enumerate(located):
            for second, start, end in located[at + 1 : at + 1 + TEXT_LENGTH]:
                if start - first_end > 2 * WINDOW or SENTENCE_END.search(text, first.end, second.start):
                    break
                before, after = rows[:first_start][-PAIR_MARGIN:], rows[end:][:PAIR_MARGIN]
                for ends, way in product(product(first.entities, second.entities), (1, -1)):
                    (head, tail), marks = ends[::way], (HEAD_MARK, TAIL_MARK)[::way]
                    for relation in self._relations.get((head, tail), ()):
                        sample.offer((head, relation, tail), before, marks[:1], rows[first_end:start], marks[1:], after)

    @cached_property
    def _relations(self) -> dict[tuple[int, ...], list[int]]:
        between: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for head, relation, tail in self.knowledge.triples.tolist():
            if head != tail:
                between[head, tail].append(relation)
        return between

    def summary(self) -> dict[str, Any]:
        """The number of passages of each kind that was looked for."""
        return {kind: len(each.about) for kind, each in self._found.items()}


class _Sample:
    """A few random passages about each thing, so that memory does not grow with the corpus."""

    def __init__(self, width: int, random: Random) -> None:
        self.width, self.random = width, random
        self.kept: dict[tuple[int, ...], list[np.ndarray]] = defaultdict(list)
        self.seen = Counter[tuple[int, ...]]()

    def offer(self, about: tuple[int, ...], *parts: Any) -> None:
        if any(map(len, parts)):
            self.seen[about] += 1
            seen = self.seen[about]
            if (at := seen - 1 if seen <= MOST_PASSAGES else self.random.randrange(seen)) < MOST_PASSAGES:
                self.kept[about][at : at + 1] = [np.concatenate(parts, dtype=np.int32)]

    def passages(self) -> Passages:
        about = np.array([key for key, texts in self.kept.items() for _ in texts], np.int64).reshape(-1, self.width)
        return Passages(about, padded([text for texts in self.kept.values() for text in texts], TEXT_LENGTH))


_NO_MENTIONS = "the corpus names no entity among words that have vectors; check the language, or add aliases"
_WHY_NONE = {
    "names": "no entity's name has a word with a vector; check the language, and --name_column",
    "descriptions": "no entity has a description with a word that has a vector; check --description_column",
    "contexts": _NO_MENTIONS,
    "references": _NO_MENTIONS,
    "anchors": "the corpus has no links to these entities' ids; for plain text, use contexts",
    "pairs": "no sentence of the corpus names both ends of a triple",
}

"""What alignments and text encoders start from."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...errors import InputError
from ...knowledge.corpora import Corpus
from ..constraints import as_knowledge
from ..options import RunOptions
from ..reports import made
from ..scores.entities import held_out_entities
from ..table import ENTITY, MISSING, RELATION, Vectors
from .evidence import Evidence, Passages
from .reading import WordReader


class Bridge:
    """Entities and relations go by the knowledge's numbers.

    Attributes:
        entities, relations: Their given vectors. `has_vector` and `has_relation` say which are not just zeros.
        is_held: The entities whose text is not trained on, until `hold_nothing_out`.
    """

    def __init__(
        self, vectors: Any, entity_vectors: Any, knowledge: Any, corpus: Any, settings: RunOptions, sought: list[str]
    ) -> None:
        self.given_words, self.graph_vectors = Vectors.load(vectors), Vectors.load(entity_vectors)
        self.knowledge, self.settings = as_knowledge(knowledge), settings
        self._check_vectors()
        words = self.given_words
        self.words = words if len(words.word_rows) == len(words) else words.take(words.word_rows)
        self.ids = self.knowledge.entities["id"].to_pylist()
        self.entities, self.has_vector = self._rows([ENTITY + id for id in self.ids], "an entity")
        self.relations, self.has_relation = self._rows(
            [RELATION + name for name in self.knowledge.relations], "a relation"
        )
        self.is_held = held_out_entities(self.ids, settings)
        self.corpus = corpus if corpus is None or isinstance(corpus, Corpus) else Corpus.load(corpus)
        self._sought = sought
        self._num_held_out = int(self.is_held.sum())
        self._find_evidence()

    def hold_nothing_out(self) -> None:
        """After the trial that is scored, for the fit that is kept."""
        self.is_held = np.zeros_like(self.is_held)
        self._find_evidence()

    def _find_evidence(self) -> None:
        reader, seed = WordReader(self.words), self.settings.seed
        self.evidence = Evidence(self.knowledge, reader, self.corpus, seed, self._sought, self.is_held)

    def _check_vectors(self) -> None:
        if not len(self.given_words.word_rows):
            raise InputError(f"--vectors: {self.given_words.name} has only entities, which go to --entity_vectors")
        if not len(self.knowledge):
            raise InputError("the knowledge has no triples; give the graph that --entity_vectors were made from")
        steps = self.graph_vectors.report.get("history", ())
        if other := next(
            (step["method"] for step in steps if step["family"] == "embed" and step["method"] != "transe"), None
        ):
            raise InputError(f"--entity_vectors: were made by {other}, and this needs those of transe")

    def _rows(self, keys: list[str], what: str) -> tuple[np.ndarray, np.ndarray]:
        is_there = (rows := self.graph_vectors.rows_of(keys)) != MISSING
        if not is_there.any():
            raise InputError(
                f"--entity_vectors: has no vector for {what} of the knowledge. It has keys such as "
                f"{self.graph_vectors.keys[0]!r}, and needs {keys[0]!r}; `knowfuse vectors embed` makes them"
            )
        return self.graph_vectors.matrix[rows] * is_there[:, None], is_there

    def has_vectors(self, about: np.ndarray) -> np.ndarray:
        """For rows of an entity, or of a triple."""
        has_ends = self.has_vector[about[:, [0, -1]]].all(1)
        return has_ends & self.has_relation[about[:, 1]] if about.shape[1] == 3 else has_ends

    def touches_held(self, about: np.ndarray) -> np.ndarray:
        return self.is_held[about[:, [0, -1]]].any(1)

    def trained(self, kind: str) -> Passages:
        self.evidence.require(kind, self.settings.method)
        found = self.evidence[kind]
        return found.where(self.has_vectors(found.about) & ~self.touches_held(found.about))

    def held(self, kind: str) -> Passages:
        found = self.evidence[kind]
        return found.where(self.has_vectors(found.about) & self.touches_held(found.about))

    def trained_triples(self, is_usable: Any) -> np.ndarray:
        """Those between usable entities that are not held out."""
        triples = self.knowledge.triples.astype(np.int64)
        return triples[self.has_vectors(triples) & (is_usable & ~self.is_held)[triples[:, [0, 2]]].all(1)]

    def result(self, keys: list[str], matrix: np.ndarray, **findings: Any) -> Vectors:
        counts = {"with_vectors": int(self.has_vector.sum()), "held_out": self._num_held_out}
        knowledge = {**self.knowledge.summary(), **counts, "passages": self.evidence.summary()}
        inputs = [self.given_words, self.graph_vectors]
        return made(
            keys,
            matrix,
            self.settings,
            inputs=inputs,
            graphs=[self.knowledge],
            corpus=self.corpus,
            knowledge=knowledge,
            **findings,
        )

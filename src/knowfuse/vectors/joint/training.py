from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from ...errors import InputError
from ...knowledge.corpora import Corpus
from ..constraints import Constraints
from ..descent import RowDescent, Term, progress_bar, seeded, take_steps
from ..options import TrainOptions, weights_in
from ..pairs import KINDS, Pairs
from ..reports import made
from ..scores.held_out import WordProbe
from ..scores.test_sets import TestSets
from ..table import Vectors
from .bases import Base, GloVe, Word2Vec
from .objectives import OBJECTIVES, SYNONYM, Material
from .stream import Stream

BASES: dict[str, type[Base]] = {"skip_gram": Word2Vec, "cbow": Word2Vec, "glove": GloVe}
WORDS_IN_A_PART, WORDS_FOR_AN_EXAMPLE, FEWEST_PARTS = 100_000, 10, 10
CONSTRAINTS_RATE, CONSTRAINTS_IN_A_STEP = 0.1, 1024


def train(corpus: Any, constraints: Any = None, tests: TestSets | None = None, **options: Any) -> Vectors:
    """Vectors for the corpus's words, in lower case. `options` are the fields of `TrainOptions`.

    Example:
        >>> train("notes.txt", Constraints.load("wordnet"), method="cbow", objectives="related_words,contrast:0.5")
    """
    settings = TrainOptions(**options)
    settings = settings.with_defaults(BASES[settings.method].defaults)
    corpus = corpus if isinstance(corpus, Corpus) else Corpus.load(corpus)
    if constraints is None:
        settings.refuse("objectives", "unseen_words", because="there is no --synonyms, --antonyms or --knowledge")
        stream = _read(corpus, [], settings)
        vectors = made(stream.words, _fit(stream, None, settings), settings, corpus=corpus)
        vectors.report["scores"] = (tests or TestSets()).scores(vectors)
        return vectors

    constraints, settings = Constraints.of(constraints), settings.with_defaults({"objectives": "related_words"})
    weights_in(settings.relation_weights, "relation_weights", [*constraints.pairs.relations, SYNONYM])
    used = {
        kind for name in weights_in(settings.objectives, "objectives", OBJECTIVES) for kind in OBJECTIVES[name].kinds
    }
    stream = _read(corpus, constraints.words, settings)
    vocabulary = Vectors(stream.words, np.ones((len(stream.words), 1), np.float32))
    probe = WordProbe(vocabulary, constraints, tuple(kind for kind in KINDS if kind in used), tests, settings)
    matrix = _fit(stream, probe.usable, settings)
    vectors = made(stream.words, matrix, settings, graphs=constraints.graphs, corpus=corpus, knowledge=probe.summary())
    control = _fit(stream, None, settings) if settings.control else None
    before = None if control is None else Vectors(stream.words, control)
    held_out = probe.held_out_scores(_fit(stream, probe.trained, settings), control) if len(probe.held.words()) else []
    vectors.report["scores"] = probe.tests.scores(vectors, before, probe.usable) + held_out
    return vectors


def _read(corpus: Corpus, names: list[str], settings: TrainOptions) -> Stream:
    def texts() -> Iterator[str]:
        yield from corpus
        corpus.require_text()

    return Stream.of(texts(), names, settings.min_count)


def _fit(stream: Stream, pairs: Pairs | None, settings: Any) -> np.ndarray:
    """The corpus and the constraints take turns, as the threads of Yu and Dredze do."""
    parts = max(FEWEST_PARTS, math.ceil(len(stream.ids) / WORDS_IN_A_PART))
    turns, examples = settings.epochs * parts, math.ceil(len(stream.ids) / parts / WORDS_FOR_AN_EXAMPLE)
    with seeded(settings.seed), progress_bar(turns, settings.title if pairs else settings.method) as progress:
        base = BASES[settings.method](stream, settings)
        terms, tables = _terms(base, pairs, settings) if pairs else ([], [])
        optimizer = RowDescent([base.inputs, base.outputs, *tables], CONSTRAINTS_RATE)
        for turn in range(turns):
            base.train_part(turn % parts, parts, (turn / turns, (turn + 1) / turns))
            if terms:
                # In step with the corpus, whatever its size: at least a pass in each epoch, and at most one a turn.
                counts = [min(len(term), max(examples, math.ceil(len(term) / parts))) for term in terms]
                chosen = [torch.randint(len(term), (count,)) for term, count in zip(terms, counts, strict=True)]
                optimizer.param_groups[0]["lr"] = CONSTRAINTS_RATE * (1 - turn / turns)
                take_steps(terms, chosen, [optimizer], math.ceil(max(counts) / CONSTRAINTS_IN_A_STEP))
            progress.update()
    return base.vectors()


def _terms(base: Base, pairs: Pairs, settings: TrainOptions) -> tuple[list[Term], list[torch.nn.Embedding]]:
    by_relation = weights_in(settings.relation_weights, "relation_weights", [*pairs.relations, SYNONYM])
    material, terms = (
        Material(pairs, base.stream, base.words, base.inputs, base.outputs, settings.window, by_relation),
        [],
    )
    for name, weight in weights_in(settings.objectives, "objectives", OBJECTIVES).items():
        objective = OBJECTIVES[name]
        if not (own := list(filter(len, objective.terms(material)))):
            raise InputError(
                f"{name} has nothing to train on: it needs {' or '.join(objective.kinds)} of the corpus's words"
            )
        terms += [term.weighted(term.weight * weight * objective.weight) for term in own]
    return terms, material.tables

"""Text encoders that write into a graph's space (eq. 29 and 30)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch

from ...errors import InputError
from ..descent import RowAdagrad, Term, descend, seeded
from ..embedding import margin_for
from ..options import EncodeOptions
from ..scores.rows import Score, chance_of, reciprocal_ranks, score
from ..table import ENTITY, Vectors, lengths, unit
from .bridge import Bridge
from .encoding_terms import DescribedTriples, GatedTriples, RelationSentences
from .evidence import TEXT_LENGTH
from .ranking import relation_score
from .reading import PADDING, has_words, mean_vectors
from .text_encoder import TextEncoder

DEFAULTS = {"epochs": 3, "batch_size": 128, "learning_rate": 0.003}
REFERENCES, FEWEST_STEPS, GATE_RATE = 4, 300, 1.0


class Encoded(NamedTuple):
    """`vectors` has the graph's, and one from its text for each entity that had none."""

    vectors: Vectors
    encoder: TextEncoder


def encode(vectors: Any, entity_vectors: Any, knowledge: Any, corpus: Any = None, **options: Any) -> Encoded:
    """`vectors` are those of words. `options` are the fields of `EncodeOptions`.

    Example:
        >>> placed, encoder = encode("glove.txt", "entities.safetensors", "graph", method="cnn")
        >>> placed.nearest(encoder.encode(["a pause in breathing"])[0])
    """
    settings = EncodeOptions(**options)
    sought = ["pairs" if settings.method == "relation_sentences" else "references"]
    bridge = Bridge(vectors, entity_vectors, knowledge, corpus, settings, sought)
    scores = []
    if bridge.is_held.any():
        scores = list(_fit(bridge, settings).job.scores())
        bridge.hold_nothing_out()
    job, term, losses = _fit(bridge, settings)
    keys, matrix = job.placed(term)
    added = len(keys) - len(bridge.graph_vectors)
    counts = {"entities_from_text": added, "entities_without_vector": int((~bridge.has_vector).sum()) - added}
    return Encoded(bridge.result(keys, matrix, scores=scores, losses=losses, **counts), job.encoder)


class _Fit(NamedTuple):
    job: _Entities | _Relations
    term: Term
    losses: Any


def _fit(bridge: Bridge, settings: EncodeOptions) -> _Fit:
    with seeded(settings.seed):
        length = float(lengths(bridge.entities[bridge.has_vector]).mean())
        encoder = TextEncoder(bridge.words, settings.method, settings.hidden_size, bridge.graph_vectors.size, length)
        job = (_Relations if settings.method == "relation_sentences" else _Entities)(bridge, encoder)
        if not len(term := job.term()):
            raise InputError(
                f"{settings.method} has nothing to train on: no triple has vectors and such text for both ends"
            )
        steps = -(-len(term) // (settings.batch_size or DEFAULTS["batch_size"]))
        chosen: Any = settings.with_defaults({**DEFAULTS, "epochs": max(DEFAULTS["epochs"], FEWEST_STEPS // steps)})
        bridge.settings = chosen
        optimizers: list[Any] = [torch.optim.Adam(encoder.parameters(), chosen.learning_rate)]
        optimizers += [RowAdagrad([term.gates], GATE_RATE)] if isinstance(term, GatedTriples) else []
        return _Fit(job, term, descend([term], optimizers, chosen.epochs, chosen.batch_size, chosen.method))


class _Entities:
    """An entity's text is its name and description or, for `attention_lstm`, a few sentences that name it."""

    def __init__(self, bridge: Bridge, encoder: TextEncoder) -> None:
        self.bridge, self.encoder, knowledge = bridge, encoder, bridge.knowledge
        if encoder.method == "attention_lstm":
            bridge.evidence.require("references", encoder.method)
            found = bridge.evidence["references"]
            self.texts = np.full((len(bridge.ids), REFERENCES, TEXT_LENGTH), PADDING, np.int32)
            taken = np.zeros(len(bridge.ids), int)
            for entity, text in zip(found.about[:, 0], found.texts, strict=True):
                self.texts[entity, taken[entity] % REFERENCES] = text
                taken[entity] += 1
        else:
            described = knowledge.names(np.arange(len(bridge.ids)), described=True)
            self.texts = bridge.evidence.reader.padded(described, TEXT_LENGTH)[:, None]
        self.has_text = has_words(self.texts).any(1)
        self.held = np.flatnonzero(self.has_text & bridge.is_held)

    def term(self) -> Term:
        bridge, texts = self.bridge, torch.from_numpy(self.texts)
        kind = GatedTriples if self.encoder.method == "gated" else DescribedTriples
        entities, relations = map(torch.from_numpy, (bridge.entities, bridge.relations))
        margin = self.encoder.length * margin_for(bridge.graph_vectors.size)
        triples = bridge.trained_triples(self.has_text)
        return kind(triples, lambda rows: self.encoder(texts[rows]), entities, relations, margin)

    def scores(self) -> Iterator[Score]:
        """Filtered link prediction: which held-out entity, by its text alone, has this relation to a known one?"""
        bridge, triples = self.bridge, self.bridge.knowledge.triples
        answers: dict[tuple[int, int, int], list[int]] = defaultdict(list)
        for way, (known, asked) in {1: (0, 2), -1: (2, 0)}.items():
            is_known = (bridge.has_vector & ~bridge.is_held)[triples[:, known]] & bridge.has_relation[triples[:, 1]]
            for triple in triples[is_known & np.isin(triples[:, asked], self.held)].tolist():
                answers[triple[known], triple[1], way].append(int(self.held.searchsorted(triple[asked])))
        # One question for each entity, so that none counts for more and the questions are independent.
        listed = [(each, query) for query, own in answers.items() for each in own]
        questions = dict(listed[at] for at in np.random.default_rng(0).permutation(len(listed)))
        if len(self.held) < 2 or not questions:
            return
        right = np.array(list(questions))
        points = np.array(
            [bridge.entities[known] + way * bridge.relations[at] for known, at, way in questions.values()]
        )
        others = np.zeros((len(right), len(self.held)), bool)
        for number, query in enumerate(questions.values()):
            others[number, answers[query]] = True
        others[np.arange(len(right)), right] = False
        # Without an encoder, a user would take the entity whose words are most like the known one's.
        knowns = np.array([known for known, *_ in questions.values()])
        by_words = self._mean_words(knowns) @ self._mean_words(self.held).T
        by_encoder = -_distances(points, self.encoder.vectors_of(self.texts[self.held]))
        old, new = (reciprocal_ranks(np.where(others, -np.inf, each), right) for each in (by_words, by_encoder))
        chance = {"chance": np.array([chance_of(count) for count in (~others).sum(1)])}
        seen = ", which the graph's vectors have seen" if bridge.has_vector[self.held].any() else ""
        row = score(f"held-out entities from their text{seen}", "mrr", old, new, int(bridge.is_held.sum()), chance)
        yield row | {"candidates": len(self.held)}

    def _mean_words(self, entities: np.ndarray) -> np.ndarray:
        return unit(mean_vectors(self.bridge.words.matrix, self.texts[entities].reshape(len(entities), -1)))

    @torch.no_grad()
    def placed(self, term: Term) -> tuple[list[str], np.ndarray]:
        bridge, given = self.bridge, self.bridge.graph_vectors
        new, matrix = np.flatnonzero(self.has_text & ~bridge.has_vector), given.matrix.copy()
        if isinstance(term, GatedTriples):
            rows = term.examples[:, [0, 2]].unique()
            mixed = term.mixed(rows, torch.from_numpy(self.encoder.vectors_of(self.texts[rows.numpy()])))
            matrix[given.rows_of(ENTITY + bridge.ids[at] for at in rows.tolist())] = mixed.numpy()
        keys = [*given.keys, *(ENTITY + bridge.ids[at] for at in new)]
        return keys, np.concatenate([matrix, self.encoder.vectors_of(self.texts[new])])


class _Relations:
    def __init__(self, bridge: Bridge, encoder: TextEncoder) -> None:
        self.bridge, self.encoder = bridge, encoder
        self.trained, held = bridge.trained("pairs"), bridge.held("pairs")
        self.held = held.where(np.unique(held.about, axis=0, return_index=True)[1])

    def term(self) -> Term:
        texts, relations = torch.from_numpy(self.trained.texts[:, None]), torch.from_numpy(self.bridge.relations)
        return RelationSentences(self.trained.about[:, 1], lambda rows: self.encoder(texts[rows]), relations)

    def scores(self) -> Iterator[Score]:
        """The relation that is nearest to a sentence; and the held-out entity to which the sentence leads."""
        bridge, about = self.bridge, self.held.about
        if not len(about):
            return
        read = self.encoder.vectors_of(self.held.texts[:, None])
        nearness = np.where(bridge.has_relation, -_distances(read, bridge.relations, 2), -np.inf)
        yield relation_score(nearness, self.held, self.trained)
        candidates, asks_tail = np.flatnonzero(bridge.is_held & bridge.has_vector), bridge.is_held[about[:, 2]]
        known, asked = np.where(asks_tail, about[:, [0, 2]].T, about[:, [2, 0]].T)

        def ranks(relations: np.ndarray) -> np.ndarray:
            points = bridge.entities[known] + np.where(asks_tail[:, None], relations, -relations)
            distances = _distances(points, bridge.entities[candidates])
            # A known entity that is held out too would be its own nearest.
            scores = np.where(candidates == known[:, None], -np.inf, -distances)
            return reciprocal_ranks(scores, candidates.searchsorted(asked))

        # The graph alone places an entity near its neighbours, so the baseline has the most frequent relation.
        unread = {"the_most_frequent_relation": ranks(bridge.relations[np.bincount(self.trained.about[:, 1]).argmax()])}
        row = score("held-out entities, from a sentence", "mrr", None, ranks(read), no_model=unread)
        yield row | {"candidates": len(candidates)}

    def placed(self, term: Term) -> tuple[list[str], np.ndarray]:
        return self.bridge.graph_vectors.keys, self.bridge.graph_vectors.matrix


def _distances(points: np.ndarray, others: np.ndarray, norm: int = 1) -> np.ndarray:
    return torch.cdist(torch.from_numpy(points).float(), torch.from_numpy(others).float(), norm).numpy()

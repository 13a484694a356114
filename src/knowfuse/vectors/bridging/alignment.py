"""Entities and relations in the space of given words (eq. 24 to 28)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from ...errors import InputError
from ...knowledge.graphs.graph import HEAD, TAIL
from ..descent import RowAdagrad, descend, seeded
from ..options import AlignOptions, weights_in
from ..pairs import both_ways
from ..scores.rows import Score, chance_of, reciprocal_ranks, score
from ..table import ENTITY, RELATION, Vectors, lengths, unit
from .alignment_terms import ALIGNMENTS, Space, structure
from .bridge import Bridge
from .evidence import LISTED
from .ranking import relation_score
from .reading import mean_vectors

DEFAULTS = {"epochs": 20, "batch_size": 2048, "learning_rate": 1.0}
MAP_RATE, FEWEST_STEPS = 0.01, 10
_QUERIES = {"names": "name", "descriptions": "description", "contexts": "a context", "anchors": "a link's context"}
# The vectors of the entities and of the relations.
Aligned = tuple[np.ndarray, np.ndarray]


def align(vectors: Any, entity_vectors: Any, knowledge: Any, corpus: Any = None, **options: Any) -> Vectors:
    """The words as they were, and the entities and relations among them. `options` are the fields of `AlignOptions`.

    Example:
        >>> align("glove.txt", embed("graph"), "graph", method="names,descriptions").save("joint.safetensors")
    """
    settings: Any = AlignOptions(**options).with_defaults(DEFAULTS)
    methods = weights_in(settings.method, "method", ALIGNMENTS)
    sought = ["contexts", "anchors", *(["pairs"] if "relation_mentions" in methods else [])]
    bridge = Bridge(vectors, entity_vectors, knowledge, corpus, settings, sought)
    scores = []
    if bridge.is_held.any():
        scores = list(_scores(bridge, _fit(bridge, methods, settings)[0], "relation_mentions" in methods))
        bridge.hold_nothing_out()
    (entities, relations), losses = _fit(bridge, methods, settings)
    keys = [
        *bridge.words.keys,
        *(ENTITY + bridge.ids[at] for at in np.flatnonzero(bridge.has_vector)),
        *(RELATION + bridge.knowledge.relations[at] for at in np.flatnonzero(bridge.has_relation)),
    ]
    scale = lengths(bridge.words.matrix).mean() / lengths(entities[bridge.has_vector]).mean()
    moved = scale * np.concatenate([entities[bridge.has_vector], relations[bridge.has_relation]])
    left_out = bridge.graph_vectors.summary()["entities"] - int(bridge.has_vector.sum())
    return bridge.result(
        keys, np.concatenate([bridge.words.matrix, moved]), scores=scores, losses=losses, entities_left_out=left_out
    )


def _fit(bridge: Bridge, methods: dict[str, float], settings: Any) -> tuple[Aligned, Any]:
    """The vectors, and the losses."""
    with seeded(settings.seed):
        space, terms = Space(bridge.words.matrix, bridge.entities, bridge.relations), []
        for name, weight in methods.items():
            if not len(term := ALIGNMENTS[name](bridge, space)):
                raise InputError(f"{name} has nothing to train on: too few entities have both a vector and such text")
            terms.append(term.weighted(term.weight * weight))
        optimizers = [
            RowAdagrad([space.own_entities, space.own_relations], settings.learning_rate),
            torch.optim.Adam(space.map.parameters(), MAP_RATE),
        ]
        terms.append(structure(bridge, space))
        batch_size = max(1, min(settings.batch_size, max(map(len, terms)) // FEWEST_STEPS))
        losses = descend(terms, optimizers, settings.epochs, batch_size, settings.method)
        return space.aligned(), losses


def _scores(bridge: Bridge, aligned: Aligned, with_relations: bool) -> Iterator[Score]:
    """Entity linking: the mean of a text's words is nearest to which of the held-out entities?"""
    entities, relations = aligned
    candidates = np.flatnonzero(bridge.is_held & bridge.has_vector)
    untrained = _among_neighbours(bridge)
    for kind, source in _QUERIES.items():
        if len((asked := bridge.held(kind).first_of_each()).about) and len(candidates) > 1:
            queries, right = mean_vectors(bridge.words.matrix, asked.texts), candidates.searchsorted(asked.about[:, 0])
            old, new = (reciprocal_ranks(queries @ unit(each[candidates]).T, right) for each in (untrained, entities))
            name, count = f"held-out entities, by {source}", len(candidates)
            yield score(name, "mrr", old, new, count, {"chance": chance_of(count)}) | {"candidates": count}
    if with_relations and len((asked := bridge.held("pairs")).about):
        queries = mean_vectors(bridge.words.matrix, asked.texts.clip(-1))
        scores = np.where(bridge.has_relation, queries @ relations.T, -np.inf)
        yield relation_score(scores, asked, bridge.trained("pairs"))


def _among_neighbours(bridge: Bridge) -> np.ndarray:
    """Where the words alone put an entity without text: among the names and descriptions of its neighbours."""
    of_text = np.zeros((len(bridge.ids), bridge.words.size), np.float32)
    for kind in LISTED:
        found = bridge.evidence[kind]
        found = found.where(~bridge.touches_held(found.about))
        of_text[found.about[:, 0]] += unit(mean_vectors(bridge.words.matrix, found.texts))
    links = both_ways(bridge.knowledge.triples[:, [HEAD, TAIL]])
    links = links[bridge.is_held[links[:, 0]]]
    placed = np.zeros_like(of_text)
    np.add.at(placed, links[:, 0], unit(of_text)[links[:, 1]])
    return placed

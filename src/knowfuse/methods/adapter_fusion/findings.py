"""The adapters' probes in the report, each beside the best that a user gets without training."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...figures import BEFORE_HELD_OUT, SAVED
from ...knowledge.graphs.graph import TAIL, Graph
from ...knowledge.grouping import Group
from ...knowledge.grouping.plan import HELD_OUT
from .baselines import BackboneRanker, Lookup
from .group_trainer import LEARNED_LAST, TRAINED, asked_of
from .probe import Ranker, Ranking, as_places

EXAMPLES_SHOWN = 2


def probe_findings(
    graph: Graph, groups: Sequence[Group], records: Sequence[Mapping[str, Any]], backbone: BackboneRanker, seed: int
) -> dict[str, Any]:
    """`records` are what `GroupTrainer.teach` returned for each group."""
    ranker = Ranker(graph)
    has_learned = [bool(record["held_out_steps"]) for record in records]
    asked = [asked_of(group, learned, seed) for group, learned in zip(groups, has_learned, strict=True)]

    def ranking(name: str, lookup: Lookup, model: str) -> Ranking:
        own = [each[name] for each in asked]
        triples = np.concatenate(own)
        nameable = [np.isin(each[:, TAIL], counts.tails) for each, counts in zip(own, lookup.in_groups, strict=True)]
        return Ranking(
            triples,
            owners=np.repeat(np.arange(len(own)), list(map(len, own))),
            is_nameable=np.concatenate(nameable),
            after=np.concatenate([as_places(record["places"][name]) for record in records]),
            no_model=lookup.places(own),
            backbone=backbone.places(triples, lookup),
            model=model,
        )

    held_out = ranking(
        HELD_OUT, Lookup([group.triples for group in groups], ranker), BEFORE_HELD_OUT if any(has_learned) else SAVED
    )
    in_saved = [
        group.all_triples if learned else group.triples for group, learned in zip(groups, has_learned, strict=True)
    ]
    lookup = Lookup(in_saved, ranker)
    saved = {name: ranking(name, lookup, SAVED).report() for name in (TRAINED, LEARNED_LAST, *graph.set_aside)}
    return {
        "probe": {**held_out.report(), "examples": _examples(graph, held_out, seed)},
        "trained_probe": saved[TRAINED],
        "learned_last_probe": saved[LEARNED_LAST],
        # A dev or test triple is not scored if no adapter was trained for its head's group or for its relation.
        "set_aside": {
            name: {**saved[name], "not_scored": len(triples) - saved[name]["n"]}
            for name, triples in graph.set_aside.items()
        },
        "adapters": [
            {key: value for key, value in record.items() if key != "places"} | {"probe": held_out.report(at)}
            for at, record in enumerate(records)
        ],
    }


def _examples(graph: Graph, ranking: Ranking, seed: int) -> list[dict[str, Any]]:
    """Held-out triples of each group, drawn at random, with the tail's rank."""
    examples = []
    for group in np.unique(ranking.owners):
        drawn = np.random.default_rng(seed).permutation(np.flatnonzero(ranking.owners == group))[:EXAMPLES_SHOWN]
        for at, (head, relation, tail) in zip(drawn, graph.in_words(ranking.triples[drawn]), strict=True):
            examples.append({"head": head, "relation": relation, "tail": tail, **ranking.ranks(at)})
    return examples

"""Filtered ranking of tails, for an adapter and for predictors with no model.

A triple's tail is ranked among all the graph's entities, less the other right tails of its head and relation. Entities
that a predictor has no score for come last. Ties count as a fair draw would.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import digamma

from ...knowledge.graphs.graph import HEAD, RELATION, TAIL, Graph

METRICS = ("mrr", "hits_at_1", "hits_at_10")


class TailCounts:
    """How often each tail follows each relation."""

    def __init__(self, triples: np.ndarray) -> None:
        span = int(triples[:, TAIL].max()) + 1
        pairs, self.counts = np.unique(
            triples[:, RELATION].astype(np.int64) * span + triples[:, TAIL], return_counts=True
        )
        self.relations, self.tails = np.divmod(pairs, span)

    def after(self, relation: int) -> tuple[np.ndarray, np.ndarray]:
        own = slice(*np.searchsorted(self.relations, [relation, relation + 1]))
        return self.tails[own], self.counts[own]


class Ranker:
    def __init__(self, graph: Graph) -> None:
        known = np.concatenate([graph.triples, *graph.set_aside.values()])
        self.num_entities, self.num_relations = len(graph.entities), len(graph.relations)
        queries = known[:, HEAD].astype(np.int64) * self.num_relations + known[:, RELATION]
        order = np.argsort(queries, kind="stable")
        self.queries, self.tails = queries[order], known[order, TAIL]

    def right_tails(self, triple: np.ndarray) -> np.ndarray:
        query = int(triple[HEAD]) * self.num_relations + int(triple[RELATION])
        return self.tails[slice(*np.searchsorted(self.queries, [query, query + 1]))]

    def place(self, triple: np.ndarray, candidates: np.ndarray, scores: np.ndarray) -> tuple[int, int]:
        """How many wrong entities beat the tail, and how many tie, with the tail itself. `candidates` are sorted."""
        right = self.right_tails(triple)
        wrong = scores[~np.isin(candidates, right)]
        at = np.searchsorted(candidates, triple[TAIL])
        if at == len(candidates) or candidates[at] != triple[TAIL]:
            return len(wrong), self.num_entities - len(right) - len(wrong) + 1
        return int((wrong > scores[at]).sum()), int((wrong == scores[at]).sum()) + 1

    def by_frequency(self, triples: np.ndarray, counts: TailCounts) -> dict[str, float]:
        return figures([self.place(triple, *counts.after(triple[RELATION])) for triple in triples])


def figures(places: Sequence[tuple[int, int]]) -> dict[str, float]:
    above, tied = np.array(places, np.float64).T
    reciprocal_ranks = (digamma(above + tied + 1) - digamma(above + 1)) / tied
    hits = (np.clip((top - above) / tied, 0, 1) for top in (1, 10))
    return {name: float(each.mean()) for name, each in zip(METRICS, (reciprocal_ranks, *hits), strict=True)}


def combined(probes: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """One probe's entry in the report, from those of the groups. Each has `n`, and `figures` by predictor."""
    probes = list(probes)
    total = sum(probe["n"] for probe in probes)
    if not total:
        return {"metric": "filtered_mrr", "n": 0, "baseline": None, "before": None, "after": None}
    means = {
        predictor: {
            metric: sum(probe["n"] * probe["figures"][predictor][metric] for probe in probes) / total
            for metric in METRICS
        }
        for predictor in probes[0]["figures"]
    }
    baselines = [each["mrr"] for predictor, each in means.items() if predictor not in ("before", "after")]
    return {
        "metric": "filtered_mrr",
        "n": total,
        "baseline": max(baselines),
        "before": means["before"]["mrr"],
        "after": means["after"]["mrr"],
        "tail_never_trained": sum(probe["tail_never_trained"] for probe in probes),
        "figures": means,
    }

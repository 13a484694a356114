"""Filtered ranking of tails, for an adapter and for predictors that were not trained.

A triple's tail is ranked among all the graph's entities, less the other right tails of its head and relation. Entities
that a predictor has no score for come last. Ties count as a fair draw would.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import digamma

from ...knowledge.graphs.graph import HEAD, RELATION, TAIL, Graph
from ..gains import probe_result

METRICS = ("mrr", "hits_at_1", "hits_at_10")
# `(n, 2)`: for each triple, how many wrong entities beat its tail, and how many tie, with the tail itself.
Places = np.ndarray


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
        """A row of `Places`. `candidates` are sorted."""
        right = self.right_tails(triple)
        wrong = scores[~np.isin(candidates, right)]
        at = np.searchsorted(candidates, triple[TAIL])
        if at == len(candidates) or candidates[at] != triple[TAIL]:
            return len(wrong), self.num_entities - len(right) - len(wrong) + 1
        return int((wrong > scores[at]).sum()), int((wrong == scores[at]).sum()) + 1


def as_places(rows: Any) -> Places:
    return np.array(rows, np.float64).reshape(-1, 2)


def scores_of(places: Places) -> dict[str, np.ndarray]:
    """Each triple's score, by each of `METRICS`."""
    above, tied = places.T
    reciprocal_ranks = (digamma(above + tied + 1) - digamma(above + 1)) / tied
    hits = (np.clip((top - above) / tied, 0, 1) for top in (1, 10))
    return dict(zip(METRICS, (reciprocal_ranks, *hits), strict=True))


def figures(places: Places) -> dict[str, float]:
    return {name: float(each.mean()) for name, each in scores_of(places).items()}


def best_places(*candidates: Places) -> Places:
    """Those with the highest mean reciprocal rank."""
    return max(candidates, key=lambda places: scores_of(places)["mrr"].sum())


@dataclass
class Ranking:
    """Where the adapters, and each predictor that was not trained, place the tails of some triples.

    Attributes:
        owners: The number of the group that each triple belongs to.
        is_nameable: Whether that group's adapter has trained on the tail.
        model: Which model `after` is of.
    """

    triples: np.ndarray
    owners: np.ndarray
    is_nameable: np.ndarray
    after: Places
    no_model: Mapping[str, Places]
    backbone: Mapping[str, Places]
    model: str

    def report(self, group: int | None = None) -> dict[str, Any]:
        """For all the triples, or for one group's."""
        rows = np.arange(len(self.triples)) if group is None else np.flatnonzero(self.owners == group)

        def reciprocal_ranks(places: Places) -> np.ndarray:
            return scores_of(places[rows])["mrr"]

        result = probe_result(
            "filtered_mrr",
            reciprocal_ranks(self.after),
            no_model={name: reciprocal_ranks(places) for name, places in self.no_model.items()},
            backbone={name: reciprocal_ranks(places) for name, places in self.backbone.items()},
            groups=self.triples[rows, HEAD],
            model=self.model,
        )
        if not len(rows):
            return result
        predictors = {**self.no_model, **self.backbone, "after": self.after}
        return {
            **result,
            "tail_never_trained": int((~self.is_nameable[rows]).sum()),
            "figures": {name: figures(places[rows]) for name, places in predictors.items()},
        }

    def ranks(self, at: int) -> dict[str, float]:
        """Of one triple's tail: by the backbone at its best, and by the adapter."""
        both = {"before": best_places(*self.backbone.values())[at], "after": self.after[at]}
        return {name: float(above + (tied + 1) / 2) for name, (above, tied) in both.items()}

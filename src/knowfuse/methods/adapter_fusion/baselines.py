"""How a user ranks tails without training: by looking into the graph, or with the untouched backbone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from scipy import sparse

from ...knowledge.entities import Facts
from ...knowledge.graphs.graph import HEAD, RELATION, TAIL, Graph
from ..untouched import EMBEDDER, MASK_FILLER, Untouched
from .probe import Places, Ranker, as_places, best_places
from .queries import QueryBuilder

MOST_RIVALS = 50_000
TRIPLES_AT_ONCE = 256
# Scores this near differ only by rounding, as those of namesakes do.
TIE = 1e-5
Vectors: TypeAlias = np.ndarray | sparse.csr_array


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

    def places(self, triples: np.ndarray, ranker: Ranker) -> Places:
        return as_places([ranker.place(triple, *self.after(triple[RELATION])) for triple in triples])


class Lookup:
    """Predictors with no model, which know the same triples as the adapters: those of each group."""

    def __init__(self, groups: Sequence[np.ndarray], ranker: Ranker) -> None:
        known = np.concatenate(groups)
        self.ranker = ranker
        self.in_graph = TailCounts(known)
        self.in_groups = list(map(TailCounts, groups))
        self._forward = Facts(known, ranker.num_entities)
        self._backward = Facts(known[:, ::-1], ranker.num_entities)

    def places(self, asked: Sequence[np.ndarray]) -> dict[str, Places]:
        """`asked` are the triples of each group."""
        triples = np.concatenate(asked)
        by_group = [counts.places(own, self.ranker) for counts, own in zip(self.in_groups, asked, strict=True)]
        return {
            "lookup": as_places([self.ranker.place(triple, *self._linked(triple)) for triple in triples]),
            "frequency_in_graph": self.in_graph.places(triples, self.ranker),
            "frequency_in_group": np.concatenate(by_group),
        }

    def _linked(self, triple: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """First the stated tails, then those of the inverse triples, then all neighbours. Ties go by frequency."""
        head, relation, _ = triple.tolist()
        forward = self._forward.about(head)
        backward = self._backward.about(head)
        neighbours = np.concatenate([forward[:, TAIL], backward[:, TAIL]])
        tails, counts = self.in_graph.after(relation)
        candidates = np.union1d(tails, neighbours)
        scores = np.zeros(len(candidates))
        scores[candidates.searchsorted(tails)] = counts / (counts.sum() + 1)
        scores += np.isin(candidates, neighbours)
        scores += 2 * np.isin(candidates, backward[backward[:, RELATION] == relation, TAIL])
        scores += 4 * np.isin(candidates, forward[forward[:, RELATION] == relation, TAIL])
        return candidates, scores


class BackboneRanker:
    """Ranks the entities' names by their cosine with a query, and by their tokens' mean log-probability at a mask.

    In a graph of over `MOST_RIVALS` entities, each of a sample stands for several. That favours the backbone.
    """

    def __init__(self, untouched: Untouched, graph: Graph, builder: QueryBuilder, described: bool) -> None:
        self.untouched = untouched
        self.graph = graph
        self.builder = builder
        self.described = described
        self.rivals = np.sort(np.random.default_rng(0).permutation(len(graph.entities))[:MOST_RIVALS])
        self._embedded_rivals = untouched.embed(graph.names(self.rivals, described), as_documents=True)
        self._spelled_rivals = self._spelled(self.rivals)

    def places(self, triples: np.ndarray, lookup: Lookup) -> dict[str, Places]:
        """For each use, the best of its queries, with and without putting the relation's known tails first."""
        found: dict[tuple[str, int, bool], list[tuple[float, float]]] = defaultdict(list)
        for start in range(0, len(triples), TRIPLES_AT_ONCE):
            some = triples[start : start + TRIPLES_AT_ONCE]
            for way, (use, queries, rivals, tails) in enumerate(self._ways_to_ask(some)):
                own = (tails @ queries.T).diagonal()
                margins = np.ascontiguousarray((rivals @ queries.T - own).T)
                for triple, row in zip(some, margins, strict=True):
                    among_all, among_known = self._place(triple, row, lookup)
                    found[use, way, False].append(among_all)
                    found[use, way, True].append(among_known)
        uses = dict.fromkeys(use for use, *_ in found)
        return {use: best_places(*(as_places(found[key]) for key in found if key[0] == use)) for use in uses}

    def _ways_to_ask(self, triples: np.ndarray) -> Iterator[tuple[str, np.ndarray, Vectors, Vectors]]:
        """A use, and the vectors of the queries, the rivals and the right tails, whose products are the scores."""
        heads = self.graph.names(triples[:, HEAD], self.described)
        relations = [self.graph.relations[at] for at in triples[:, RELATION]]
        tails = self.untouched.embed(self.graph.names(triples[:, TAIL], self.described), as_documents=True)
        for texts in (heads, list(map(" ".join, zip(heads, relations, strict=True)))):
            yield EMBEDDER, self.untouched.embed(texts), self._embedded_rivals, tails
        if self.untouched.has_mlm_head:
            filled = self._filled(self.graph.names(triples[:, HEAD]), relations)
            yield MASK_FILLER, filled, self._spelled_rivals, self._spelled(triples[:, TAIL])

    def _place(self, triple: np.ndarray, margins: np.ndarray, lookup: Lookup) -> list[tuple[float, float]]:
        """`margins` say by how much each rival beats the tail. No user would take the head for its own tail."""
        is_wrong = ~np.isin(self.rivals, [triple[HEAD], *lookup.ranker.right_tails(triple)])
        known, _ = lookup.in_graph.after(triple[RELATION])
        known_first = np.isin(self.rivals, known).astype(np.float32) - (triple[TAIL] in known)
        stands_for = len(self.graph.entities) / len(self.rivals)
        return [
            (stands_for * (each[is_wrong] > TIE).sum(), 1 + stands_for * (abs(each[is_wrong]) <= TIE).sum())
            for each in (margins, np.where(known_first, known_first, margins))
        ]

    def _spelled(self, entities: np.ndarray) -> sparse.csr_array:
        """A row for each entity, with each token's share of its name."""
        return self.untouched.token_shares(list(map(self.builder.tokens, self.graph.names(entities))))

    def _filled(self, heads: Sequence[str], relations: Sequence[str]) -> np.ndarray:
        """The log-probability of each token in `head relation [MASK].`"""
        builder, model = self.builder, self.untouched.model
        ending = [builder.mask, *builder.tokens(".")[:1], builder.separator]
        room = model.config.max_position_embeddings - len(ending)
        rows = [
            [builder.start, *builder.tokens(head), *builder.tokens(relation)][:room] + ending
            for head, relation in zip(heads, relations, strict=True)
        ]
        return self.untouched.fill_masks(rows)

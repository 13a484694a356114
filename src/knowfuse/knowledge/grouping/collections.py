"""Semantic-type collections: the types that have the same set of relations, and the hierarchy among those sets."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from ...errors import InputError
from ..graphs.graph import HEAD, RELATION, Graph
from ..graphs.parts import SemanticNetwork


def collections_of(network: SemanticNetwork) -> tuple[dict[str, str], dict[str, str]]:
    """Each type's collection, named after its most general type, and each collection's parent.

    Types with the same relations in distant branches of the hierarchy stay apart.
    """

    def depth(name: str) -> int:
        above = {name}
        while (name := network.parents.get(name, name)) not in above:
            above.add(name)
        return len(above)

    collections: dict[str, str] = {}
    heads: dict[tuple[frozenset[str], str | None], str] = {}
    for name in sorted(network.relations, key=lambda name: (depth(name), name)):
        relations, above = network.relations[name], collections.get(network.parents.get(name, ""))
        is_like_parent = above is not None and network.relations[above] == relations
        collections[name] = above if above and is_like_parent else heads.setdefault((relations, above), name)
    return collections, {head: above for (_, above), head in heads.items() if above}


def network_of(graph: Graph, triples: np.ndarray) -> SemanticNetwork:
    """UMLS's network. For another graph, a type has its entities' relations, and descends from a type with fewer."""
    if graph.type_system.network:
        return graph.type_system.network
    if graph.type_system.codes:
        raise InputError(
            "--partition collection needs UMLS's SRSTR and SRDEF; name their folder with --semantic_network"
        )
    used: dict[str, set[str]] = defaultdict(set)
    entities, types = graph.entity_types.T
    for at, name in enumerate(graph.types):
        is_head = np.isin(triples[:, HEAD], entities[types == at])
        used[name].update(graph.relations[relation] for relation in np.unique(triples[is_head, RELATION]))
    relations = {name: frozenset(each) for name, each in used.items() if each}
    parents = {}
    for name, own in relations.items():
        if fewer := [other for other in relations if relations[other] < own]:
            parents[name] = max(fewer, key=lambda other: len(relations[other]))
    return SemanticNetwork(relations, parents)

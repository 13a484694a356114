"""Each entity's group: by a balanced cut, by its types, or by its types' collections."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from ...errors import InputError
from ..graphs.graph import HEAD, TAIL, Graph
from .collections import collections_of, network_of
from .options import GroupingOptions
from .type_groups import read_type_groups

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DEPTH_FIRST = "depth-first"
DEFAULT_PARTS = 20
MIN_DEFAULT_PART = 100
MAX_DEFAULT_TYPE_GROUPS = 32
UNTYPED = "untyped"


@dataclass
class Partition:
    """`group_of` holds, for each entity, a position in `names`. `parents` is the hierarchy among groups, if any."""

    kind: str
    names: list[str]
    group_of: np.ndarray
    parents: dict[str, str] = field(default_factory=dict)


def partition(graph: Graph, trained: np.ndarray, entities: np.ndarray, options: GroupingOptions) -> Partition:
    """Only the `trained` triples shape it: a cut along held-out edges would hint at their tails."""
    wants_types = options.partition in ("type", "collection") or options.type_groups_file
    if wants_types and not graph.types:
        raise InputError(
            f"--partition {options.partition or 'type'}: the graph's entities have no types; add a node table with "
            "a type column (--nodes_file, --type_column), or use --partition metis"
        )
    if wants_types or (graph.types and not options.partition and not options.num_groups):
        by_type = _by_type(graph, trained, options)
        is_few = options.selection != "all" or len(by_type.names) <= MAX_DEFAULT_TYPE_GROUPS
        if wants_types or (is_few and len(by_type.names) > 1):
            return by_type
    count = options.num_groups or min(DEFAULT_PARTS, max(1, len(entities) // MIN_DEFAULT_PART))
    if count > len(entities):
        raise InputError(f"--num_groups must be at most the number of entities, {len(entities):,}")
    group_of = np.zeros(len(graph.entities), np.int32)
    kind = _kind_of_cut(options) if count > 1 else "metis"
    if count > 1:
        position = np.zeros(len(graph.entities), np.int32)
        position[entities] = np.arange(len(entities))
        group_of[entities] = _cut(position[trained[:, [HEAD, TAIL]]], len(entities), count, kind, options.seed)
    return Partition(kind, [f"part {number}" for number in range(1, count + 1)], group_of)


def _kind_of_cut(options: GroupingOptions) -> str:
    """pymetis has no wheel for Windows, so only those who ask for METIS need it."""
    if find_spec("pymetis"):
        return "metis"
    if options.partition == "metis":
        raise InputError(
            "--partition metis needs pymetis, which is not installed: on Windows, `pip install pymetis` needs a C++ "
            "compiler. Leave the flag out for a simpler cut"
        )
    return DEPTH_FIRST


def _cut(edges: np.ndarray, size: int, count: int, kind: str, seed: int) -> np.ndarray:
    # Imported here, as below, to keep the other partitions quick to start.
    from scipy.sparse import csr_array

    first, second = edges[edges[:, 0] != edges[:, 1]].T
    links = csr_array((np.ones(len(first), bool), (first, second)), (size, size))
    links = links + links.T
    return _by_metis(links, count, seed) if kind == "metis" else _depth_first(links, count)


def _by_metis(links: csr_array, count: int, seed: int) -> np.ndarray:
    import pymetis

    adjacency = pymetis.CSRAdjacency(links.indptr.astype(np.int64), links.indices.astype(np.int64))
    return np.asarray(pymetis.part_graph(count, adjacency, options=pymetis.Options(seed=seed)).vertex_part)


def _depth_first(links: csr_array, count: int) -> np.ndarray:
    """Equal stretches of a walk through the graph, which keeps a hierarchy's branches together."""
    size = links.shape[0]
    places = np.full(size, -1)
    waiting = list(range(size))
    seen = 0
    while waiting:
        if places[entity := waiting.pop()] < 0:
            places[entity] = seen
            seen += 1
            neighbours = links.indices[links.indptr[entity] : links.indptr[entity + 1]]
            waiting += neighbours[places[neighbours] < 0].tolist()
    return places * count // size


def _by_type(graph: Graph, trained: np.ndarray, options: GroupingOptions) -> Partition:
    groups: Mapping[str, str] = graph.type_system.groups
    parents: dict[str, str] = {}
    if options.type_groups_file:
        groups, parents = read_type_groups(options.type_groups_file, graph)
    elif options.partition == "collection":
        groups, parents = collections_of(network_of(graph, trained))
    of_types = [groups.get(name, name) for name in graph.types]
    names = sorted(set(of_types))
    group_of = _one_group_each(graph, np.searchsorted(names, of_types), len(names))
    if (group_of < 0).any():
        names += [] if UNTYPED in names else [UNTYPED]
        group_of[group_of < 0] = names.index(UNTYPED)
    return Partition(options.partition or "type", names, group_of, parents)


def _one_group_each(graph: Graph, group_of_type: np.ndarray, count: int) -> np.ndarray:
    """The group that most of an entity's types are in; then the smaller group, as the more telling; then by name."""
    entities, types = graph.entity_types.astype(np.int64).T
    pairs, votes = np.unique(entities * count + group_of_type[types], return_counts=True)
    entities, groups = np.divmod(pairs, count)
    order = np.lexsort((groups, np.bincount(groups)[groups], -votes, entities))
    typed, best = np.unique(entities[order], return_index=True)
    group_of = np.full(len(graph.entities), -1, np.int32)
    group_of[typed] = groups[order][best]
    return group_of

"""A graph's groups, ready to train: which triples each adapter learns, and on which it is probed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ..entities.pairs import NamePairs
from ..graphs.graph import HEAD, RELATION, TAIL, Graph
from .holdout import hold_out
from .options import GroupingOptions
from .partitions import partition
from .selection import select, threshold_for

MAX_ADAPTERS = 128
HELD_OUT = "held_out"


@dataclass
class Group:
    """One adapter's triples.

    Attributes:
        triples: Those that it trains on before the probe.
        probes: Those that it has not seen by then: `held_out`, and any `dev` and `test`, which it never sees.
        learned_last: The held-out ones, which it trains on after the probe. None if only a sample is trained on.
    """

    name: str
    triples: np.ndarray
    probes: dict[str, np.ndarray]
    learned_last: np.ndarray

    @property
    def all_triples(self) -> np.ndarray:
        """Of both stages, sorted."""
        triples = np.concatenate([self.triples, self.learned_last])
        return triples[np.lexsort(triples.T[::-1])]


class Grouping:
    """A triple belongs to its head's group, whichever group its tail is in.

    Example:
        >>> Grouping(Graph.load("hetionet"), GroupingOptions(selection="merge")).summary()
    """

    def __init__(self, graph: Graph, options: GroupingOptions | None = None) -> None:
        self.graph, self.options = graph, options or GroupingOptions()
        self.in_scope = triples = self._with_top_relations(graph.triples)
        count = min(round(self.options.probe_fraction * len(triples)), self.options.max_probe_samples)
        is_held_out = hold_out(graph, triples, min(count, len(triples) - 1), self.options.seed)
        trained = self._sample(triples[~is_held_out])
        set_aside = {
            name: each[np.isin(each[:, RELATION], triples[:, RELATION])] for name, each in graph.set_aside.items()
        }
        self.partition = cut = partition(graph, trained, self._entities_in(triples, *set_aside.values()), self.options)
        if (is_needed := self._needed_for_an_adapter(is_held_out)).any():
            is_held_out &= ~is_needed
            trained = self._sample(triples[~is_held_out])
        probes = {HELD_OUT: triples[is_held_out], **set_aside}
        learned_last = probes[HELD_OUT] if self.options.takes_all(len(triples)) else triples[:0]

        self.sizes = self._count(self._entities_in(triples))
        with_triples = {name: self.sizes[name] for name, count in self._count(trained[:, HEAD]).items() if count}
        self.threshold = threshold_for(with_triples, self.options)
        self.homes = select(with_triples, cut.parents, self.options)
        names = sorted(
            dict.fromkeys(self.homes.values()), key=lambda home: 0 if cut.kind == "metis" else -self._size(home)
        )
        if len(names) > MAX_ADAPTERS:
            raise InputError(
                f"{len(names):,} groups are more than the {MAX_ADAPTERS} adapters that a model may have; "
                "use --selection merge, --type_groups_file or a lower --num_groups"
            )
        self.groups = [
            Group(
                name,
                self._owned_by(name, trained),
                {key: self._owned_by(name, each) for key, each in probes.items()},
                self._owned_by(name, learned_last),
            )
            for name in names
        ]
        self._learners = set(with_triples)

    def summary(self) -> dict[str, Any]:
        """The `grouping` object of a report. Every triple of the graph is counted under one of `triples`."""
        counts = self._count(self.in_scope[:, HEAD])
        kept = np.concatenate([self._owned_by(group.name, self.in_scope) for group in self.groups])
        trained, held_out = (
            sum(len(group.triples) for group in self.groups),
            sum(len(group.probes[HELD_OUT]) for group in self.groups),
        )
        # Entities of a group that heads no triple are kept as far as they are the tails of kept ones.
        as_tails = self._count(self._entities_in(kept))
        entities_kept = sum(
            self.sizes[name] if name in self.homes else 0 if counts[name] else as_tails[name] for name in counts
        )
        names = [name for name in self.partition.names if self.sizes[name]]
        if self.partition.kind != "metis":
            names.sort(key=lambda name: -self.sizes[name])
        return {
            "partition": self.partition.kind,
            "selection": self.options.selection,
            "threshold": self.threshold,
            "groups": [
                {
                    "name": name,
                    "entities": self.sizes[name],
                    "triples": counts[name],
                    "adapter": self.homes.get(name),
                    "fate": self._fate(name, counts[name]),
                }
                for name in names
            ],
            "adapters": [group.name for group in self.groups],
            "entities_kept": entities_kept / len(self._entities_in(self.graph.triples)),
            "triples_kept": len(kept) / len(self.graph),
            "triples": {
                "trained": trained,
                "held_out": held_out,
                "not_sampled": len(kept) - trained - held_out,
                "in_groups_without_adapter": len(self.in_scope) - len(kept),
                "with_rarer_relations": len(self.graph) - len(self.in_scope),
            },
        }

    def _fate(self, name: str, triples: int) -> str:
        if name in self.homes:
            return "kept" if self.homes[name] == name else "merged"
        return "discarded" if name in self._learners else "nothing to train on" if triples else "only tails"

    def _with_top_relations(self, triples: np.ndarray) -> np.ndarray:
        if not self.options.top_relations:
            return triples
        by_frequency = np.argsort(-np.bincount(triples[:, RELATION]), kind="stable")
        return triples[np.isin(triples[:, RELATION], by_frequency[: self.options.top_relations])]

    def _needed_for_an_adapter(self, is_held_out: np.ndarray) -> np.ndarray:
        """A mask of the triples of groups that would have none left, and of all others between the same names."""
        triples, is_needed = self.in_scope, np.zeros_like(is_held_out)
        groups = self.partition.group_of[triples[:, HEAD]]
        if (is_orphan := ~np.isin(groups, groups[~is_held_out])).any():
            is_needed = NamePairs(self.graph, triples[is_orphan]).links(triples[:, HEAD], triples[:, TAIL])
        return is_needed

    def _sample(self, triples: np.ndarray) -> np.ndarray:
        count = min(
            max(1, round(self.options.train_fraction * len(triples))), self.options.max_train_samples or len(triples)
        )
        if count == len(triples):
            return triples
        return triples[np.sort(np.random.default_rng(self.options.seed).choice(len(triples), count, replace=False))]

    def _entities_in(self, *sets: np.ndarray) -> np.ndarray:
        is_in = np.zeros(len(self.graph.entities), bool)
        for triples in sets:
            is_in[triples[:, [HEAD, TAIL]]] = True
        return np.flatnonzero(is_in)

    def _count(self, entities: np.ndarray) -> dict[str, int]:
        counts = np.bincount(self.partition.group_of[entities], minlength=len(self.partition.names))
        return dict(zip(self.partition.names, counts.tolist(), strict=True))

    def _size(self, home: str) -> int:
        return sum(self.sizes[name] for name, each in self.homes.items() if each == home)

    def _owned_by(self, home: str, triples: np.ndarray) -> np.ndarray:
        is_member = np.array([self.homes.get(name) == home for name in self.partition.names])
        return triples[is_member[self.partition.group_of[triples[:, HEAD]]]]

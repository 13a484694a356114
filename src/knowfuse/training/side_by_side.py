"""Independent trainings, shared out among the processes. Alone, a process exchanges no gradients."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from accelerate.state import AcceleratorState, DistributedType, PartialState
from torch import distributed

# How much longer than the mean the busiest process may work.
MOST_UNEVEN = 1.25
_ONE_PROCESS = {"distributed_type": DistributedType.NO, "num_processes": 1, "process_index": 0}
_LONGEST_WAIT = timedelta(days=20)


def share_out(costs: Mapping[str, float], processes: int) -> tuple[list[str], list[list[str]]]:
    """The jobs that all do together, since they would keep the others waiting; and each process's own."""
    names = sorted(costs, key=costs.__getitem__, reverse=True)
    for together in range(len(names)):
        shares: list[list[str]] = [[] for _ in range(processes)]
        loads = [0.0] * processes
        for name in names[together:]:
            shares[at := loads.index(min(loads))].append(name)
            loads[at] += costs[name]
        if max(loads) <= MOST_UNEVEN * sum(loads) / processes:
            return names[:together], shares
    return names, [[] for _ in range(processes)]


@contextmanager
def as_only_process() -> Iterator[None]:
    """A `Trainer` made within this knows of no other process. accelerate keeps that in two shared states."""
    states = [vars(PartialState()), vars(AcceleratorState())]
    kept = [dict(state) for state in states]
    try:
        for state in states:
            state.update(_ONE_PROCESS)
        yield
    finally:
        for state, before in zip(states, kept, strict=True):
            state.update(before)


@contextmanager
def pooling_results() -> Iterator[dict[str, Any]]:
    """Each process puts its results into this. At the end it has those of all."""
    # The default group gives up after half an hour, and a GPU spins while it waits.
    patient = distributed.new_group(backend="gloo", timeout=_LONGEST_WAIT)
    results: dict[str, Any] = {}
    yield results
    of_each: list[Any] = [None] * distributed.get_world_size()
    distributed.all_gather_object(of_each, results, patient)
    distributed.destroy_process_group(patient)
    for each in of_each:
        results.update(each)

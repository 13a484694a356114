"""The control that keeps the form of some knowledge, and makes its facts wrong."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from random import Random


def choose(count: int, fraction: float, random: Random) -> list[int]:
    """A share of the positions, in random order. With one seed, a smaller share is part of a larger one."""
    return random.sample(range(count), count)[: round(fraction * count)]


def donors(kinds: Sequence[Hashable], chosen: Iterable[int]) -> list[int]:
    """Whose value each position takes: a chosen one that of the next chosen one of its kind, and any other its own."""
    by_kind = defaultdict(list)
    for at in chosen:
        by_kind[kinds[at]].append(at)
    sources = list(range(len(kinds)))
    for ring in by_kind.values():
        for at, source in zip(ring, ring[1:] + ring[:1], strict=True):
            sources[at] = source
    return sources

"""What becomes of groups with few entities."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from statistics import fmean

from ...errors import InputError
from .options import GroupingOptions

DEFAULT_MIN_ENTITIES = 1000
REST = "rest"


def threshold_for(sizes: Mapping[str, int], options: GroupingOptions) -> float | None:
    if options.selection == "all":
        return None
    return (
        fmean(sizes.values()) if options.min_entities == "mean" else int(options.min_entities or DEFAULT_MIN_ENTITIES)
    )


def select(sizes: Mapping[str, int], parents: Mapping[str, str], options: GroupingOptions) -> dict[str, str]:
    """For each group that is kept, the group whose adapter it goes to. `sizes` count entities."""
    threshold = threshold_for(sizes, options) or 0
    if options.selection == "merge":
        homes = _merge(sizes, parents, threshold)
    else:
        homes = {name: name for name, size in sizes.items() if size >= threshold}
    if not homes:
        largest = max(sizes, key=sizes.__getitem__)
        raise InputError(
            f"--selection discard leaves no group: the largest, {largest}, has {sizes[largest]:,} entities and the "
            f"threshold is {threshold:,.0f}; lower --min_entities, or use --selection merge"
        )
    if not options.keep_groups:
        return homes
    known = {home.casefold(): home for home in sorted(homes.values())}
    for name in options.keep_groups:
        if name.casefold() not in known:
            raise InputError(f"--keep_groups: no group {name!r} has triples (these do: {'; '.join(known.values())})")
    wanted = {known[name.casefold()] for name in options.keep_groups}
    return {name: home for name, home in homes.items() if home in wanted}


def _merge(sizes: Mapping[str, int], parents: Mapping[str, str], threshold: float) -> dict[str, str]:
    """From the leaves up, a small group joins its parent. Those that are left with no parent join each other."""

    def lineage(name: str) -> list[str]:
        return [name, *(lineage(parents[name]) if name in parents else ())]

    homes, totals = {name: name for name in sizes}, Counter(sizes)
    for name in sorted({each for name in sizes for each in lineage(name)}, key=lambda name: -len(lineage(name))):
        if totals[name] < threshold and name in parents:
            totals[parents[name]] += totals.pop(name, 0)
            homes = {member: parents[name] if home == name else home for member, home in homes.items()}
    small = [name for name, home in homes.items() if totals[home] < threshold]
    return homes | {name: REST if len(small) > 1 else name for name in small}

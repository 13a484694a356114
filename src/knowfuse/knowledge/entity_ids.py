"""Which column of a table of attributes holds the entities' ids, and not the rows' own numbers or keys."""

from __future__ import annotations

from itertools import pairwise

from .columns import Layout, position_of
from .headers import canonical

# These may as well be the keys of the rows.
_KEYS = ("id", "identifier", "uuid", "oid", "编号", "編號")
_OF_ENTITIES = ("entity id", "term id", "concept id", "cui", "curie", "uri", "iri", "code", "实体id", "编码")


def id_column(layout: Layout, named: str | None, is_alone: bool, source: str) -> int | None:
    """`named` is the user's choice. `is_alone` says that no other source may speak of the same entities."""
    if named is not None:
        return position_of("id", str(named), layout.header, source)
    entity = canonical(layout.header[layout.roles["entity"]])
    taken = {*layout.roles.values(), *layout.categories.values(), *layout.further}
    free = {canonical(name): at for at, name in enumerate(layout.header) if at not in taken}
    for name in (f"{entity} id", f"{entity}id", *_OF_ENTITIES):
        if name in free:
            return free[name]
    keys = (free[name] for name in _KEYS if name in free)
    return next((at for at in keys if _is_about_entities(layout, at, is_alone)), None)


def _is_about_entities(layout: Layout, at: int, is_alone: bool) -> bool:
    keyed = [(key, row.text(layout.roles["entity"])) for row in layout.rows if (key := row.text(at).strip())]
    keys = [key for key, _ in keyed]
    # Each file numbers its own rows, so one entity would get another number in the next.
    if not is_alone and _counts_up(list(dict.fromkeys(keys))):
        return False
    # With a row for each fact, an entity's id comes back with its name, and a row's key never does.
    has_row_per_fact = "category" in layout.roles and len({name for _, name in keyed}) < len(keyed)
    return not has_row_per_fact or len(set(keys)) < len(keys)


def _counts_up(keys: list[str]) -> bool:
    return all(map(str.isdecimal, keys)) and all(int(b) == int(a) + 1 for a, b in pairwise(keys))

"""Which column of a table of attributes holds the entities' ids, and not the rows' own numbers or keys."""

from __future__ import annotations

from collections import Counter
from itertools import pairwise

from ..errors import InputError
from .columns import Layout, position_of
from .headers import canonical

# These may as well be the keys of the rows.
_KEYS = ("id", "identifier", "uuid", "oid", "编号", "編號")
_OF_ENTITIES = ("entity id", "term id", "concept id", "cui", "curie", "uri", "iri", "code", "实体id", "编码")


def id_column(layout: Layout, named: str | None, is_alone: bool, source: str) -> int | None:
    """`named` is the user's choice. `is_alone` says that no other source may speak of the same entities."""
    if named == "none":
        return None
    if named is not None:
        return position_of("id", str(named), layout.header, source)
    entity = canonical(layout.header[layout.roles["entity"]])
    taken = {*layout.roles.values(), *layout.categories.values(), *layout.further}
    free = {canonical(name): at for at, name in enumerate(layout.header) if at not in taken}
    for name in (f"{entity} id", f"{entity}id", *_OF_ENTITIES):
        if name in free:
            return free[name]
    keys = (free[name] for name in _KEYS if name in free)
    return next((at for at in keys if _is_about_entities(layout, at, is_alone, source)), None)


def _is_about_entities(layout: Layout, at: int, is_alone: bool, source: str) -> bool:
    keyed = [(key, row.text(layout.roles["entity"])) for row in layout.rows if (key := row.text(at).strip())]
    keys = [key for key, _ in keyed]
    # Each file numbers its own rows, so one entity would get another number in the next.
    if not is_alone and _counts_up(list(dict.fromkeys(keys))):
        return False
    names = Counter(name for _, name in keyed)
    # With a row for each fact, an entity's id comes back with its name, and a row's key never does.
    if "category" in layout.roles and len(names) < len(keyed):
        return len(set(keys)) < len(keys)
    repeated = sum(count > 1 for count in names.values())
    if 2 * repeated > len(names) and _counts_up(keys):
        column = layout.header[at]
        raise InputError(
            f"{source}: {column!r} counts the rows up, and {repeated:,} of {len(names):,} names are in several rows; "
            f"give --id_column none if a name's rows are about one entity, or --id_column {column} if each row is "
            "an entity of its own"
        )
    return True


def _counts_up(keys: list[str]) -> bool:
    return all(map(str.isdecimal, keys)) and all(int(b) == int(a) + 1 for a, b in pairwise(keys))

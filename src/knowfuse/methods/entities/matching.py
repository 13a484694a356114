"""Which of a checkpoint's entities a file means."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from itertools import count

from ...errors import InputError
from ...knowledge.entities import KnowledgeBase
from ...knowledge.entities.mentions import spelling_of
from .carried import Carried

# Namesakes' ids are "bank", "bank #2" and so on, so the first needs another way to be told from the name.
_FIRST = " #1"
IDS_SHOWN = 5


class EntityIndex:
    def __init__(self, carried: Carried) -> None:
        self.carried, self._by_id, self._by_name = carried, dict[str, int](), defaultdict[Hashable, list[int]](list)
        for entity in range(len(carried.ids)):
            self._index(entity)

    def find(self, given: KnowledgeBase, at: int, adds: bool) -> int | None:
        """By id or, without one, by name: as written, as the tokenizer would read it, and then among the aliases.

        Among namesakes a description decides. With `adds`, one that none of them has is a new namesake's.
        """
        id, name, description = given.entities["id"][at].as_py(), given.name(at), given.description(at)
        if has_ids(given) and (id != name or id in self._by_id):
            return self._by_id.get(id)
        exact = [self._by_id[each] for each in (name, name.removesuffix(_FIRST)) if each in self._by_id]
        exact += self._by_name.get(name, ())
        spelling = spelling_of(name) or name
        found = exact or self._by_name.get(("name", spelling)) or self._by_name.get(("alias", spelling), [])
        found, descriptions = list(dict.fromkeys(found)), self.carried.descriptions
        if description and (same := [each for each in found if descriptions[each] == description]):
            found = same
        elif description and adds and all(descriptions[each] for each in found):
            return None
        if len(found) > 1:
            ids = (own + _FIRST * (own == name) for own in map(self.carried.ids.__getitem__, found[:IDS_SHOWN]))
            raise InputError(
                f"{file_of(given)}: {name!r} is the name of several entities; in its place, give one of their ids: "
                f"{', '.join(map(repr, ids))}"
            )
        return next(iter(found), None)

    def create(self, given: KnowledgeBase, at: int) -> int:
        name = given.name(at)
        wanted = given.entities["id"][at].as_py() if has_ids(given) else name
        ids = (wanted if number == 1 else f"{wanted} #{number}" for number in count(1))
        self.carried.ids.append(next(each for each in ids if each not in self._by_id))
        self.carried.names.append(name)
        self.carried.descriptions.append(None)
        self._index(entity := len(self.carried.ids) - 1)
        return entity

    def _index(self, entity: int) -> None:
        name, self._by_id[self.carried.ids[entity]] = self.carried.names[entity], entity
        aliases = (("alias", spelling_of(each) or each) for each in self.carried.aliases.get(entity, ()))
        for key in (name, ("name", spelling_of(name) or name), *aliases):
            self._by_name[key].append(entity)


def has_ids(given: KnowledgeBase) -> bool:
    """Ontologies have theirs, and a table has if it has such a column."""
    return any("id" in source.get("columns", ["id"]) for source in given.sources)


def file_of(given: KnowledgeBase) -> str:
    return given.sources[0]["name"]

"""Applying files of facts and entities to a checkpoint's knowledge."""

from __future__ import annotations

from collections import Counter, defaultdict

import numpy as np

from ...errors import InputError
from ...knowledge.entities import KnowledgeBase
from ...knowledge.entities.mentions import fold
from ...knowledge.graphs.graph import HEAD, RELATION, TAIL
from ...knowledge.records import label_of
from .carried import Carried


class Changes:
    """Changes `carried` in place. New entities and relations come last, and removed entities are only marked.

    Attributes:
        counts: What was done, in words.
        redescribed, removed: Entities whose description has changed, and those that are to go.
    """

    def __init__(self, carried: Carried) -> None:
        self.carried, self.counts = carried, Counter[str]()
        self.redescribed, self.removed = set[int](), set[int]()
        self._by_id, self._by_name = dict[str, int](), defaultdict[tuple[int, str], list[int]](list)
        for entity in range(len(carried.ids)):
            self._index(entity)

    def add(self, given: KnowledgeBase) -> None:
        facts = self._facts_of(given, entities := self._entities_of(given, creates=True), creates=True)
        is_new = ~self._is_among(facts, self.carried.facts)
        self._put_first(facts[is_new])
        self.counts.update({"facts added": int(is_new.sum()), "facts that were there already": int((~is_new).sum())})
        self._describe(given, entities, changes=False)

    def change(self, given: KnowledgeBase) -> None:
        """The given tails take the place of all that a head has by that relation."""
        facts = self._facts_of(given, entities := self._entities_of(given, creates=len(given) > 0), creates=False)
        self._require(
            given, facts, self._is_among(facts[:, :TAIL], self.carried.facts[:, :TAIL]), "nothing to change for"
        )
        is_replaced = self._is_among(self.carried.facts[:, :TAIL], facts[:, :TAIL])
        self.carried.facts = self.carried.facts[~is_replaced]
        self._put_first(facts)
        self.counts.update({"facts replaced": int(is_replaced.sum()), "facts put in their place": len(facts)})
        self._describe(given, entities, changes=True)

    def remove(self, given: KnowledgeBase) -> None:
        """A list of entities removes those, with all facts that they are in."""
        facts = self._facts_of(given, entities := self._entities_of(given, creates=False), creates=False)
        if len(facts):
            self._require(given, facts, self._is_among(facts, self.carried.facts), "no fact")
            is_removed = self._is_among(self.carried.facts, facts)
        else:
            self.removed.update(entities.tolist())
            self.counts["entities removed"] += len(set(entities.tolist()))
            is_removed = np.isin(self.carried.facts[:, HEAD], entities) | np.isin(self.carried.facts[:, TAIL], entities)
        self.carried.facts = self.carried.facts[~is_removed]
        self.counts["facts removed"] += int(is_removed.sum())

    def _put_first(self, facts: np.ndarray) -> None:
        """So that they are read, however many more their heads have."""
        self.carried.facts = np.concatenate([facts, self.carried.facts])

    def _describe(self, given: KnowledgeBase, entities: np.ndarray, changes: bool) -> None:
        """Beside triples, a column of types only says what its ends are, and so takes none away."""
        carried = self.carried
        for at, entity in enumerate(entities.tolist()):
            if (description := given.description(at)) and description != carried.descriptions[entity]:
                if carried.descriptions[entity] and not changes:
                    raise InputError(f"{_name(given)}: {given.name(at)!r} has another description; give it to --change")
                carried.descriptions[entity] = description
                self.redescribed.add(entity)
                self.counts["descriptions set"] += 1
            lists = {"types": [given.types[each] for each in given.types_of(at)], "aliases": given.names_of(at)[1:]}
            for kind, texts in lists.items():
                held = getattr(carried, kind)
                kept = [] if changes and not len(given) else held.get(entity, [])
                if texts and (merged := list({label_of(each): each for each in (*kept, *texts)}.values())) != held.get(
                    entity
                ):
                    held[entity] = merged
                    self.counts[f"entities whose {kind} were set"] += 1

    def _entities_of(self, given: KnowledgeBase, creates: bool) -> np.ndarray:
        pairs = zip(given.entities["id"].to_pylist(), given.entities["name"].to_pylist(), strict=True)
        return np.array([self._entity(given, id, name, creates) for id, name in pairs], np.int64)

    def _entity(self, given: KnowledgeBase, id: str, name: str, creates: bool) -> int:
        """By id or, if the file has none, by name: as written, in any case, and then among the aliases."""
        keys = [(0, name), (1, fold(name)), (2, fold(name))] if id == name else []
        found = [self._by_id[id]] if id in self._by_id else next(filter(None, map(self._by_name.get, keys)), [])
        if len(set(found)) > 1:
            ids = ", ".join(repr(self.carried.ids[each]) for each in list(dict.fromkeys(found))[:5])
            raise InputError(f"{_name(given)}: {name!r} is the name of several entities; give one of their ids: {ids}")
        if found and found[0] in self.removed:
            raise InputError(f"{_name(given)}: has {name!r}, which --remove takes away")
        if found:
            return found[0]
        if not creates:
            raise InputError(f"{_name(given)}: the model has no entity {name!r}")
        self.carried.ids.append(id)
        self.carried.names.append(name)
        self.carried.descriptions.append(None)
        self._index(entity := len(self.carried.ids) - 1)
        return entity

    def _index(self, entity: int) -> None:
        name, self._by_id[self.carried.ids[entity]] = self.carried.names[entity], entity
        for key in ((0, name), (1, fold(name)), *((2, fold(each)) for each in self.carried.aliases.get(entity, ()))):
            self._by_name[key].append(entity)

    def _facts_of(self, given: KnowledgeBase, entities: np.ndarray, creates: bool) -> np.ndarray:
        relations = self.carried.relations
        numbers = {label_of(relation): at for at, relation in enumerate(relations)}
        for relation in (each for each in given.relations if label_of(each) not in numbers):
            if not creates:
                has = "; ".join(relations[:20])
                raise InputError(f"{_name(given)}: the model has no relation {relation!r} (it has: {has})")
            numbers[label_of(relation)] = len(relations)
            relations.append(relation)
        facts = np.concatenate([given.triples, *given.set_aside.values()]).astype(np.int64)
        facts[:, [HEAD, TAIL]] = entities[facts[:, [HEAD, TAIL]]]
        facts[:, RELATION] = np.array([numbers[label_of(each)] for each in given.relations], int)[facts[:, RELATION]]
        return np.unique(facts, axis=0)

    def _is_among(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        shape = (len(self.carried.ids), len(self.carried.relations) or 1, len(self.carried.ids))[: rows.shape[1]]
        return np.isin(*(np.ravel_multi_index(tuple(each.T), shape) for each in (rows, others)))

    def _require(self, given: KnowledgeBase, facts: np.ndarray, is_there: np.ndarray, lack: str) -> None:
        if len(lacking := facts[~is_there]):
            more = f", and {len(lacking) - 1:,} more" * (len(lacking) > 1)
            raise InputError(f"{_name(given)}: the model has {lack} {self.carried.in_words(lacking[0])!r}{more}")


def _name(given: KnowledgeBase) -> str:
    return given.sources[0]["name"]

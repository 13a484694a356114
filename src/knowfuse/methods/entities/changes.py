"""Applying files of facts and entities to a checkpoint's knowledge."""

from __future__ import annotations

from collections import Counter

import numpy as np

from ...errors import InputError
from ...knowledge.entities import KnowledgeBase
from ...knowledge.graphs.graph import HEAD, RELATION, TAIL
from ...knowledge.records import label_of
from .carried import Carried
from .matching import EntityIndex, file_of, has_ids


class Changes:
    """Changes `carried` in place. New entities and relations come last, and removed entities are only marked.

    Attributes:
        counts: What was done, in words.
        reworded, removed: Entities whose name or description has changed, and those that are to go.
        new_facts: This many of the first facts are new.
    """

    def __init__(self, carried: Carried) -> None:
        self.carried, self.counts, self._index = carried, Counter[str](), EntityIndex(carried)
        self.reworded, self.removed, self.new_facts = set[int](), set[int](), 0

    def add(self, given: KnowledgeBase) -> None:
        entities = self._entities_of(given, creates=True, adds=True)
        facts = self._facts_of(given, entities, creates=True)
        self._put_first(new := facts[~self._is_among(facts, self.carried.facts)])
        self.counts["facts added"] += len(new)
        self._describe(given, entities, changes=False)

    def change(self, given: KnowledgeBase) -> None:
        """The given tails take the place of all that a head has by that relation."""
        entities = self._entities_of(given, creates=len(given) > 0)
        facts, held = self._facts_of(given, entities, creates=False), self.carried.facts
        self._require(given, facts, self._is_among(facts[:, :TAIL], held[:, :TAIL]), "nothing to change for")
        is_replaced = self._is_among(held[:, :TAIL], facts[:, :TAIL])
        self.carried.facts = held[~is_replaced]
        self._put_first(facts)
        self.counts.update({"facts replaced": int(is_replaced.sum()), "facts put in their place": len(facts)})
        self._describe(given, entities, changes=True)

    def remove(self, given: KnowledgeBase) -> None:
        """A list of entities removes those, with all facts that they are in."""
        if 0 < len(np.unique(given.triples[:, [HEAD, TAIL]])) < len(given.entities):
            raise InputError("--remove: has both triples and other entities; remove one kind, and then the other")
        entities = self._entities_of(given, creates=False)
        facts, held = self._facts_of(given, entities, creates=False), self.carried.facts
        if len(facts):
            self._require(given, facts, self._is_among(facts, held), "no fact")
            is_removed = self._is_among(held, facts)
        else:
            self.removed.update(entities.tolist())
            self.counts["entities removed"] += len(self.removed)
            is_removed = np.isin(held[:, HEAD], entities) | np.isin(held[:, TAIL], entities)
        self.carried.facts = held[~is_removed]
        self.counts["facts removed"] += int(is_removed.sum())

    def _put_first(self, facts: np.ndarray) -> None:
        """So that the older facts of their head and relation do not hide them."""
        self.carried.facts = np.concatenate([facts, self.carried.facts])
        self.new_facts += len(facts)

    def _describe(self, given: KnowledgeBase, entities: np.ndarray, changes: bool) -> None:
        """Beside triples, a column of types only says what their ends are, and so takes none away."""
        ids = given.entities["id"].to_pylist()
        for at, entity in enumerate(entities.tolist()):
            name = given.name(at) if has_ids(given) and given.name(at) != ids[at] else None
            for kind, text in {"names": name, "descriptions": given.description(at)}.items():
                if text and text != (held := getattr(self.carried, kind))[entity]:
                    if held[entity] and not changes:
                        raise InputError(f"{file_of(given)}: {ids[at]!r} has another {kind[:-1]}; give it to --change")
                    held[entity] = text
                    self.reworded.add(entity)
                    self.counts[f"{kind} set"] += 1
            types = [given.types[each] for each in given.types_of(at)]
            for kind, texts in {"types": types, "aliases": given.names_of(at)[1:]}.items():
                held = getattr(self.carried, kind)
                kept = [] if changes and not len(given) else held.get(entity, [])
                merged = list({label_of(each): each for each in (*kept, *texts)}.values())
                if texts and merged != held.get(entity):
                    held[entity] = merged
                    self.counts[f"entities whose {kind} were set"] += 1

    def _entities_of(self, given: KnowledgeBase, creates: bool, adds: bool = False) -> np.ndarray:
        entities = []
        for at in range(len(given.entities)):
            if (entity := self._index.find(given, at, adds)) in self.removed:
                raise InputError(f"{file_of(given)}: has {given.name(at)!r}, which --remove takes away")
            if entity is None:
                if not creates:
                    raise InputError(f"{file_of(given)}: the model has no entity {given.name(at)!r}")
                entity = self._index.create(given, at)
                self.carried.descriptions[entity] = given.description(at)
                self.counts["entities added"] += 1
            entities.append(entity)
        return np.array(entities, np.int64)

    def _facts_of(self, given: KnowledgeBase, entities: np.ndarray, creates: bool) -> np.ndarray:
        relations = self.carried.relations
        numbers = {label_of(relation): at for at, relation in enumerate(relations)}
        for relation in (each for each in given.relations if label_of(each) not in numbers):
            if not creates:
                has = "; ".join(relations[:20]) or "none; give the triples to --add"
                raise InputError(f"{file_of(given)}: the model has no relation {relation!r} (it has: {has})")
            numbers[label_of(relation)] = len(relations)
            relations.append(relation)
        facts = given.triples.astype(np.int64)
        facts[:, [HEAD, TAIL]] = entities[facts[:, [HEAD, TAIL]]]
        facts[:, RELATION] = np.array([numbers[label_of(each)] for each in given.relations], int)[facts[:, RELATION]]
        return np.unique(facts, axis=0)

    def _is_among(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        shape = (len(self.carried.ids), len(self.carried.relations) or 1, len(self.carried.ids))[: rows.shape[1]]
        return np.isin(*(np.ravel_multi_index(tuple(each.T), shape) for each in (rows, others)))

    def _require(self, given: KnowledgeBase, facts: np.ndarray, is_there: np.ndarray, lack: str) -> None:
        if len(lacking := facts[~is_there]):
            more = f", and {len(lacking) - 1:,} more" * (len(lacking) > 1)
            raise InputError(f"{file_of(given)}: the model has {lack} {self.carried.in_words(lacking[0])!r}{more}")

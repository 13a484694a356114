"""All that a checkpoint knows, in words. The tokenizer saves it, and the model's tensors follow from it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...knowledge.entities import KnowledgeBase
from ...knowledge.graphs.graph import HEAD, TAIL


@dataclass
class Carried:
    """The lists and the dicts go by an entity's number. Of `facts`, which is `(n, 3)`, the earlier are read first."""

    ids: list[str]
    names: list[str]
    descriptions: list[str | None]
    aliases: dict[int, list[str]]
    types: dict[int, list[str]]
    relations: list[str]
    facts: np.ndarray

    @classmethod
    def of(cls, knowledge: KnowledgeBase) -> Carried:
        """Facts about the best-linked tails come first: those say the most that also holds for other entities."""
        triples, (typed, types) = knowledge.triples, knowledge.entity_types.T.tolist()
        links = np.bincount(triples[:, TAIL], minlength=1)[triples[:, TAIL]]
        return cls(
            *(knowledge.entities[column].to_pylist() for column in ("id", "name", "description")),
            _grouped(*(knowledge.aliases[column].to_pylist() for column in ("entity", "alias"))),
            _grouped(typed, map(knowledge.types.__getitem__, types)),
            list(knowledge.relations),
            triples[np.argsort(-links, kind="stable")].astype(np.int64),
        )  # type: ignore[call-arg]

    @classmethod
    def from_tables(cls, tables: dict[str, Any]) -> Carried:
        lists = {name: list(tables[name]) for name in ("ids", "names", "descriptions", "relations")}
        facts = np.array(tables["facts"], np.int64).T
        return cls(aliases=_grouped(*tables["aliases"]), types=_grouped(*tables["types"]), facts=facts, **lists)

    def tables(self) -> dict[str, Any]:
        """In columns, which JSON reads many times as fast as rows."""
        columns = {"aliases": _columns(self.aliases), "types": _columns(self.types), "facts": self.facts.T.tolist()}
        return {**vars(self), **columns}

    def described_name(self, entity: int) -> str:
        return ", ".join(filter(None, [self.names[entity], self.descriptions[entity]]))

    def in_words(self, fact: Iterable[int]) -> str:
        head, relation, tail = fact
        return f"{self.names[head]} | {self.relations[relation]} | {self.names[tail]}"

    def take(self, kept: np.ndarray) -> Carried:
        """Only the entities of this mask, and the facts among them."""
        numbers, facts = np.cumsum(kept) - 1, self.facts[kept[self.facts[:, [HEAD, TAIL]]].all(1)]
        facts[:, [HEAD, TAIL]] = numbers[facts[:, [HEAD, TAIL]]]
        ids, names, descriptions = (
            np.array(each, object)[kept].tolist() for each in (self.ids, self.names, self.descriptions)
        )
        aliases, types = (
            {int(numbers[at]): texts for at, texts in each.items() if kept[at]} for each in (self.aliases, self.types)
        )
        return Carried(ids, names, descriptions, aliases, types, self.relations, facts)


def _grouped(entities: Iterable[int], texts: Iterable[str]) -> dict[int, list[str]]:
    grouped = defaultdict(list)
    for entity, text in zip(entities, texts, strict=True):
        grouped[entity].append(text)
    return dict(grouped)


def _columns(grouped: dict[int, list[str]]) -> list[list[Any]]:
    entities = sorted(grouped)
    return [[at for at in entities for _ in grouped[at]], [text for at in entities for text in grouped[at]]]

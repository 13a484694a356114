"""Entities that share a name. An answer is text, so each of them is written with one of its own facts."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from ...knowledge import Attribute, Lexicon
from ...knowledge.records import GLOSSARY_CATEGORY

GLOSS_LENGTH = 200

# A name and an id.
Entity = tuple[str, str]


@dataclass(frozen=True)
class Wordings:
    """A lexicon in which no two entities are written alike.

    Args:
        ids: By an entity's wording, its id.
        names: By a homonym's wording, its name.
    """

    lexicon: Lexicon
    ids: dict[str, str]
    names: dict[str, str]

    @classmethod
    def of(cls, lexicon: Lexicon) -> Wordings:
        facts: dict[Entity, list[Attribute]] = defaultdict(list)
        for record in lexicon.records:
            if isinstance(record, Attribute):
                facts[record.entity, record.id].append(record)
        uses = Counter(name for name, _ in facts)
        glossed = {entity: _with_gloss(own) for entity, own in facts.items() if uses[entity[0]] > 1}
        uses.update(glossed.values())
        wordings = {
            (name, id): wording if uses[wording] == 1 else f"{wording[:-1]} {id})"
            for (name, id), wording in glossed.items()
        }
        records = [
            each._replace(entity=wordings.get((each.entity, each.id), each.entity))
            if isinstance(each, Attribute)
            else each
            for each in lexicon.records
        ]
        return cls(
            replace(lexicon, records=records),
            {wordings.get((name, id), name): id for name, id in sorted(facts) if id},
            {wording: name for (name, _), wording in sorted(wordings.items())},
        )


def _with_gloss(facts: list[Attribute]) -> str:
    """In brackets, so that the name before them is hidden in the entity's texts as any other is."""
    fact = min(facts, key=lambda each: (each.category.casefold() != GLOSSARY_CATEGORY, each.text))
    return f"{fact.entity} ({fact.text[:GLOSS_LENGTH]})"

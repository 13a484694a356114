"""What an objective may need, so that a lack is told before anything is loaded."""

from __future__ import annotations

from collections.abc import Callable

from ...errors import InputError
from ...knowledge.entities import KnowledgeBase

CORPUS = "corpus"
# How to get it, and whether the knowledge has it.
_OF_THE_KNOWLEDGE: dict[str, tuple[str, Callable[[KnowledgeBase], bool]]] = {
    "triples": ("give a graph, with head, relation and tail", lambda has: len(has) > 0),
    "triples or aliases": ("give a graph, or a column of aliases", lambda has: len(has) + len(has.aliases) > 0),
    "types": ("add a column of types, or name it with --type_column", lambda has: len(has.types) > 0),
    "two or more types": ("add a column of types, or name it with --type_column", lambda has: len(has.types) > 1),
    "descriptions": (
        "add a column of descriptions, or name it with --description_column",
        lambda has: bool(has.is_described.any()),
    ),
}
NEEDS = (CORPUS, *_OF_THE_KNOWLEDGE)


def check_needs(needs: dict[str, tuple[str, ...]], knowledge: KnowledgeBase, has_corpus: bool) -> None:
    """`needs` are by the objectives' names. One error tells all that is lacking."""
    lacking = {need: how for need, (how, is_met) in _OF_THE_KNOWLEDGE.items() if not is_met(knowledge)}
    lacking |= {} if has_corpus else {CORPUS: "give text that mentions the entities with --corpus"}
    faults = [
        f"{' and '.join(names)} need{'s' * (len(names) == 1)} {'a ' * (need == CORPUS)}{need} ({how})"
        for need, how in lacking.items()
        if (names := [name for name, own in needs.items() if need in own])
    ]
    if faults:
        raise InputError(f"--objectives: {'; '.join(faults)}")

"""The tokenizer's tables. Its rules for names are data that `MentionFinder`'s own rules write."""

from __future__ import annotations

from collections import defaultdict
from itertools import accumulate, chain
from typing import Any

import numpy as np

from ...knowledge.entities.mentions import Spelling, folds, spelling_of, word_characters
from ...knowledge.graphs.graph import HEAD
from ...tokenization.entity_names import piece_pattern
from .carried import Carried

_GONE = Spelling("", False)


def tokenizer_tables(carried: Carried, max_candidates: int, earlier: dict[str, Any] | None = None) -> dict[str, Any]:
    """Names keep their numbers in the `earlier` tables, so that text which was tokenized by those means what it did."""
    owners, kept = _owners(carried), list[Spelling]()
    if earlier:
        acronyms = set(earlier["finder"]["acronyms"])
        kept = [Spelling(name, at in acronyms) for at, name in enumerate(earlier["finder"]["names"])]
    had = set(kept)
    spellings = [each if each in owners else _GONE for each in kept] + [each for each in owners if each not in had]

    def candidates_of(spelling: Spelling) -> list[int]:
        """In capitals, a word is also itself."""
        as_word = owners.get(Spelling(spelling.folded, False), ()) if spelling.is_acronym else ()
        return list(dict.fromkeys((*owners.get(spelling, ()), *as_word)))[:max_candidates]

    candidates, pieces = list(map(candidates_of, spellings)), piece_pattern(word_characters()).findall
    return {
        **carried.tables(),
        "candidates": [[0, *accumulate(map(len, candidates))], list(chain.from_iterable(candidates))],
        "finder": {
            "names": [each.folded for each in spellings],
            "acronyms": [at for at, each in enumerate(spellings) if each.is_acronym],
            "stems": list(dict.fromkeys(stem for each in owners for stem in accumulate(pieces(each.folded)[:-1]))),
            "folds": list(folds()),
            "word_characters": word_characters(),
        },
    }


def count_unreachable(tables: dict[str, Any]) -> int:
    """Entities that no text leads to: their names are numbers or letters, or have too many other candidates."""
    return len(tables["ids"]) - len(set(tables["candidates"][1]))


def _owners(carried: Carried) -> dict[Spelling, list[int]]:
    """First those whose own name it is, and among equals those with the most facts."""
    by_facts = np.argsort(-np.bincount(carried.facts[:, HEAD], minlength=len(carried.ids)), kind="stable").tolist()
    aliases = ((alias, entity) for entity in by_facts for alias in carried.aliases.get(entity, ()))
    owners = defaultdict(list)
    for name, entity in chain(((carried.names[entity], entity) for entity in by_facts), aliases):
        if spelling := spelling_of(name):
            owners[spelling].append(entity)
    return owners

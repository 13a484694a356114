"""The tokenizer's tables. Its rules for names are data that `MentionFinder`'s own rules write."""

from __future__ import annotations

from collections import defaultdict
from itertools import accumulate, chain
from typing import Any

import numpy as np

from ...knowledge.entities.mentions import folds, spelling_of, word_characters
from ...knowledge.graphs.graph import HEAD
from ...tokenization.entity_names import piece_pattern
from .carried import Carried


def tokenizer_tables(carried: Carried, max_candidates: int) -> dict[str, Any]:
    """A name's candidates are first those whose own name it is, and among equals those with the most facts."""
    by_facts = np.argsort(-np.bincount(carried.facts[:, HEAD], minlength=len(carried.ids)), kind="stable").tolist()
    aliases = ((alias, entity) for entity in by_facts for alias in carried.aliases.get(entity, ()))
    names: dict[str, list[int]] = defaultdict(list)
    acronyms: dict[str, list[int]] = defaultdict(list)
    for name, entity in chain(((carried.names[entity], entity) for entity in by_facts), aliases):
        if spelling := spelling_of(name):
            (acronyms if spelling.is_acronym else names)[spelling.folded].append(entity)
    in_capitals = ([*entities, *names.get(name, ())] for name, entities in acronyms.items())
    candidates = [list(dict.fromkeys(each))[:max_candidates] for each in chain(names.values(), in_capitals)]
    pieces = piece_pattern(word_characters()).findall
    stems = dict.fromkeys(stem for name in chain(names, acronyms) for stem in accumulate(pieces(name)[:-1]))
    return {
        **carried.tables(),
        "candidates": [[0, *accumulate(map(len, candidates))], list(chain.from_iterable(candidates))],
        "finder": {
            "names": list(names),
            "acronyms": list(acronyms),
            "stems": list(stems),
            "folds": list(folds()),
            "word_characters": word_characters(),
        },
    }

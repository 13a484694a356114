"""A small world: things of five kinds, whose words have vectors near their kind's."""

import numpy as np

from knowfuse import KnowledgeBase
from knowfuse.vectors import Constraints, Vectors

KINDS = ["bird", "fish", "tree", "tool", "drug"]
THINGS = {f"{kind}{at}": kind for kind in KINDS for at in range(24)}
TRAITS = {kind: [f"{kind}ish{at}" for at in range(4)] for kind in KINDS}
HOMES = {kind: f"{kind}land" for kind in KINDS}
SYNONYMS = [(f"{kind}{at}", f"{kind}{other}") for kind in KINDS for at in range(24) for other in range(at % 4, at, 4)]
ANTONYMS = [(f"{kind}{at}", f"{kind}{other}") for kind in KINDS for at in range(0, 24, 4) for other in range(1, 24, 4)]
TRIPLES = [
    {"head": thing, "relation": relation, "tail": tail}
    for thing, kind in THINGS.items()
    for relation, tail in (("is a", kind), ("lives in", HOMES[kind]))
] + [{"head": kind, "relation": "is a", "tail": "thing"} for kind in KINDS]
ENTITIES = [
    {"name": thing, "type": kind, "description": f"a {TRAITS[kind][at % 4]} and {TRAITS[kind][at % 3]} one"}
    for at, (thing, kind) in enumerate(THINGS.items())
]
SENTENCES = [
    sentence
    for at, (thing, kind) in enumerate(THINGS.items())
    for sentence in (f"{thing} is a {kind}, and {TRAITS[kind][at % 4]}.", f"{thing} lives in {HOMES[kind]}.")
]
LINKED = [
    {"text": f"{thing} {TRAITS[kind][at % 4]}", "links": [{"start": 0, "end": len(thing), "id": thing}]}
    for at, (thing, kind) in enumerate(THINGS.items())
]


def word_vectors(size=16):
    random = np.random.default_rng(0)
    centres = dict(zip(KINDS, random.normal(size=(len(KINDS), size)), strict=True))
    kinds = THINGS | {word: kind for kind in KINDS for word in (kind, HOMES[kind], *TRAITS[kind])}
    near = {word: centres[kind] + 0.6 * random.normal(size=size) for word, kind in kinds.items()}
    others = {word: random.normal(size=size) for word in ("a", "and", "one", "is", "lives", "in", "thing")}
    return Vectors.load(near | others)


def constraints():
    return Constraints.load(knowledge(), SYNONYMS, ANTONYMS)


def knowledge():
    return KnowledgeBase.load(TRIPLES, ENTITIES)


def score_of(vectors, name):
    return next(each for each in vectors.report["scores"] if each["name"] == name)


def as_glove(vectors):
    return "".join(f"{key} {' '.join(map(str, row))}\n" for key, row in zip(vectors.keys, vectors.matrix, strict=True))

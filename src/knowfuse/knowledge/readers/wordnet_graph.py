"""WordNet as a graph: a synset is an entity with its words as names, and its supersense as its type.

Antonyms, shared roots and some other pointers link single words. A triple shows its entities' names, so such a word is
an entity too, unless it is its synset's name.
"""

from __future__ import annotations

from pathlib import Path

from ..graphs.parts import GraphPart, Node
from ..options import FileOptions
from ..records import clean
from .wordnet import synsets_in, wordnet_files

_NOUNS = (
    "Tops act animal artifact attribute body cognition communication event feeling food group location motive object "
    "person phenomenon plant possession process quantity relation shape state substance time"
)
_VERBS = (
    "body change cognition communication competition consumption contact creation emotion motion perception "
    "possession social stative weather"
)
# By the number of the lexicographer's file.
_SUPERSENSES = dict(
    enumerate(
        [
            *("adj.all", "adj.pert", "adv.all"),
            *(f"noun.{name}" for name in _NOUNS.split()),
            *(f"verb.{name}" for name in _VERBS.split()),
            "adj.ppl",
        ]
    )
)
_POINTERS = {
    "!": "is the opposite of",
    "@": "is a kind of",
    "@i": "is an instance of",
    "~": "has the kind",
    "~i": "has the instance",
    "#m": "is a member of",
    "#s": "is a substance of",
    "#p": "is a part of",
    "%m": "has the member",
    "%s": "is made of",
    "%p": "has the part",
    "=": "has the attribute",
    "+": "shares its root with",
    ";c": "belongs to the topic",
    "-c": "is the topic of",
    ";r": "belongs to the region",
    "-r": "is the region of",
    ";u": "has the usage",
    "-u": "is the usage of",
    "*": "entails",
    ">": "causes",
    "^": "is related to",
    "$": "is grouped with",
    "&": "is similar to",
    "<": "is the participle of",
    "\\": "pertains to",
}


def read_wordnet_graph(path: Path, options: FileOptions) -> GraphPart:
    synsets = [(file, synset) for file in wordnet_files(path) for synset in synsets_in(file, options)]
    triples = []
    for file, synset in synsets:
        for pointer in synset.pointers:
            head = _word_id(synset.id, pointer.source_word)
            tail = _word_id(pointer.target, pointer.target_word)
            relation = _POINTERS.get(pointer.symbol, pointer.symbol)
            triples.append((head, relation, tail, f"{file.name} line {synset.line}"))
    ends = {end for head, _, tail, _ in triples for end in (head, tail)}
    nodes = []
    words = []
    for _, synset in synsets:
        name, *aliases = synset.words or [synset.id]
        supersense = _SUPERSENSES.get(synset.file)
        nodes.append(Node(synset.id, name, supersense, clean(synset.definition) or None))
        for number, alias in enumerate(aliases, 2):
            nodes.append(Node(synset.id, alias=alias))
            # Without the gloss, which would give away that of a synset which is held out.
            if (id := _word_id(synset.id, number)) in ends:
                words.append(Node(id, alias, supersense))
    return GraphPart.of_rows(
        path.name,
        triples,
        [*nodes, *words],
        alias_ids=[word.id for word in words],
        if_unnamed="synset in a file that was not given",
        details={"role": "triples"},
    )


def _word_id(synset: str, number: int) -> str:
    """The synset stands for its first word, which is its name."""
    return f"{synset}-{number}" if number > 1 else synset

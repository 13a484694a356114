"""WordNet as a graph: a synset is an entity with its words as names, and its supersense as its type."""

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
    triples, nodes = [], []
    for file in wordnet_files(path):
        for synset in synsets_in(file, options):
            name, *aliases = synset.words or [synset.id]
            nodes.append(Node(synset.id, name, _SUPERSENSES.get(synset.file), clean(synset.definition) or None))
            nodes += [Node(synset.id, alias=alias) for alias in aliases]
            place = f"{file.name} line {synset.line}"
            triples += [(synset.id, _POINTERS.get(symbol, symbol), tail, place) for symbol, tail in synset.pointers]
    return GraphPart.of_rows(
        path.name, triples, nodes, if_unnamed="synset in a file that was not given", details={"role": "triples"}
    )

"""What the knowledge says about words."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from itertools import combinations, groupby
from typing import Any

import numpy as np

from ..errors import InputError
from ..knowledge.entities import KnowledgeBase
from ..knowledge.graphs.assembly import assemble
from ..knowledge.graphs.graph import HEAD, RELATION, TAIL, Graph
from ..knowledge.headed import squeezed
from ..knowledge.hub_data import fetch
from ..knowledge.lexicon import Lexicon
from ..knowledge.options import FileOptions
from ..knowledge.readers import is_path
from ..knowledge.readers.word_lists import read_word_list
from ..knowledge.skips import Skips
from ..settings import setting
from .pairs import Pairs
from .table import MISSING, Vectors, lengths

# An entity's names make pairs that grow with their square, and UMLS has hundreds for some.
MOST_NAMES = 30
_USUAL_RELATIONS = {
    "synonym": ("synonym", "synonyms", "synonym of", "has synonym", "same as", "同义词", "近义词"),
    "antonym": ("antonym", "antonyms", "antonym of", "opposite", "opposite of", "is the opposite of", "反义词"),
    "hypernym": ("hypernym", "instance hypernym", "is a", "is a kind of", "is an instance of", "subclass of", "上位词"),
}


@dataclass
class RelationOptions:
    """What the relations of --knowledge mean. An entity's names are synonyms, and its types are categories."""

    synonym_relations: list[str] | None = setting(None, "Relations that link synonyms. Default: synonym and the like.")
    antonym_relations: list[str] | None = setting(None, "Relations that link antonyms. Default: antonym and the like.")
    hypernym_relations: list[str] | None = setting(None, "Relations from a kind to its parent. Default: is a, ...")
    relations: list[str] | None = setting(None, "Of the other relations only these, or `none`. Default: all.")


@dataclass(repr=False)
class Constraints:
    """Synonyms, antonyms, other relations and categories. `pairs` numbers the `words`.

    Example:
        >>> Constraints.load(synonyms=[("big", "large")], antonyms=[("big", "small")])
        Constraints(1 synonyms, 1 antonyms, 0 triples, 0 categories)
    """

    words: list[str]
    pairs: Pairs
    graphs: list[KnowledgeBase] = field(default_factory=list)

    @classmethod
    def load(cls, knowledge: Any = None, synonyms: Any = None, antonyms: Any = None, **options: Any) -> Constraints:
        """`knowledge` is a `Graph`, a `Lexicon` or what they load. The others are files, tables or lists of pairs.

        `options` are the fields of `RelationOptions` and of `GraphOptions`, which are for `knowledge`.
        """
        meanings = RelationOptions(**{each.name: options.pop(each.name, None) for each in fields(RelationOptions)})
        reading = FileOptions(encoding=options.get("encoding"), sheet=options.get("sheet"))
        collector, graphs = _Collector(), []
        for kind, given in {"synonym": synonyms, "antonym": antonyms}.items():
            if given is not None:
                graphs.append(_word_lists(given, kind, reading))
                collector.add(graphs[-1], RelationOptions())
        if knowledge is not None:
            graphs.append(as_knowledge(knowledge, **options))
            collector.add(graphs[-1], meanings)
        if not graphs:
            raise InputError("no constraints were given; give --synonyms, --antonyms or --knowledge")
        return cls(list(collector.words), collector.pairs(), graphs)

    @classmethod
    def of(cls, given: Any) -> Constraints:
        return given if isinstance(given, cls) else cls.load(given)

    def __repr__(self) -> str:
        return f"Constraints({', '.join(f'{count:,} {kind}' for kind, count in self.pairs.counts().items())})"

    def among(self, vectors: Vectors) -> Pairs:
        """Those whose words have vectors, by their rows."""
        rows = vectors.rows_of(self.words)
        return self.pairs.renumbered(np.where(lengths(vectors.matrix)[rows, 0] > 0, rows, MISSING))

    def summary(self) -> dict[str, Any]:
        """`read`, `used` and `skipped` count pairs and triples as the files have them."""
        skips = Skips()
        for graph in self.graphs:
            skips.extend(graph.skips)
        return {
            **skips.summary(sum(graph.used for graph in self.graphs)),
            "shape": "constraints",
            "words": len(self.words),
            "constraints": self.pairs.counts(),
            "sources": [source for graph in self.graphs for source in graph.sources],
        }


def as_knowledge(given: Any, **options: Any) -> KnowledgeBase:
    return KnowledgeBase.of(given) if isinstance(given, Graph | Lexicon) else KnowledgeBase.load(given, **options)


def _word_lists(given: Any, relation: str, options: FileOptions) -> KnowledgeBase:
    several = isinstance(given, list | tuple) and all(map(is_path, given))
    fetched = fetch(given if several and given else [given], None)
    graph = assemble([read_word_list(source, relation, options) for source in fetched.sources], False)
    graph.datasets = fetched.datasets
    return KnowledgeBase.of(graph)


class _Collector:
    def __init__(self) -> None:
        self.words: dict[str, int] = {}
        self.relations: dict[str, int] = {}
        self.found: dict[str, list[np.ndarray]] = {"synonyms": [], "antonyms": [], "triples": [], "categories": []}
        self.hypernym_relations: list[int] = []

    def add(self, knowledge: KnowledgeBase, options: RelationOptions) -> None:
        """Triples link their entities' main names."""
        names, owners = _numbers(self.words, knowledge.all_names()), knowledge.name_owners()
        by_owner = groupby(np.argsort(owners, kind="stable").tolist(), owners.tolist().__getitem__)
        alike = [pair for _, own in by_owner for pair in combinations(list(own)[:MOST_NAMES], 2)]
        self.found["synonyms"].append(names[np.array(alike, np.int64).reshape(-1, 2)])
        self.found["categories"].append(np.c_[names[knowledge.entity_types[:, 0]], knowledge.entity_types[:, 1]])

        relation, ends = knowledge.triples[:, RELATION], names[knowledge.triples[:, [HEAD, TAIL]]]
        meant = {
            kind: _relations(knowledge, f"{kind}_relations", options, usual) for kind, usual in _USUAL_RELATIONS.items()
        }
        self.found["synonyms"].append(ends[np.isin(relation, meant["synonym"])])
        self.found["antonyms"].append(ends[np.isin(relation, meant["antonym"])])
        asked = set(_relations(knowledge, "relations", options, knowledge.relations))
        kept = sorted(asked - {*meant["synonym"], *meant["antonym"]})
        numbers = np.zeros(len(knowledge.relations), np.int64)
        numbers[kept] = _numbers(self.relations, (knowledge.relations[at] for at in kept))
        self.hypernym_relations += [int(numbers[at]) for at in meant["hypernym"] if at in kept]
        self.found["triples"].append(np.c_[ends[:, 0], numbers[relation], ends[:, 1]][np.isin(relation, kept)])

    def pairs(self) -> Pairs:
        found = {kind: np.concatenate(parts).astype(np.int64) for kind, parts in self.found.items()}
        return Pairs(relations=list(self.relations), hypernym_relations=self.hypernym_relations, **found).tidied()


def _numbers(known: dict[str, int], names: Iterable[str]) -> np.ndarray:
    return np.fromiter((known.setdefault(name, len(known)) for name in names), np.int64)


def _relations(knowledge: Graph, flag: str, options: RelationOptions, usual: Sequence[str]) -> list[int]:
    asked, has = getattr(options, flag), list(map(squeezed, knowledge.relations))
    asked = [asked] if isinstance(asked, str) else asked
    if unknown := [name for name in asked or () if squeezed(name) not in (*has, "none")]:
        raise InputError(f"--{flag}: no relation {unknown[0]!r} (there are: {', '.join(knowledge.relations[:30])})")
    wanted = set(map(squeezed, usual if asked is None else asked))
    return [at for at, name in enumerate(has) if name in wanted]

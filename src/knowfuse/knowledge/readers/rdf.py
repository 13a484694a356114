"""N-Triples and Turtle. Labels, comments and `rdf:type` describe entities, and facts between two IRIs are triples."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, parse

from ...errors import InputError
from ..graphs.options import GraphOptions
from ..graphs.parts import GraphPart, Node
from ..records import clean
from ..skips import Skips
from .files import read_text
from .owl import BLANK_NODE, SCHEMA_LANGUAGES, SUBCLASS_OF, TYPE, Term, Vocabulary

# By the predicate's last part, the best first. IAO_0000115 is the OBO ontologies' "definition".
_TEXTS = {
    "name": ("prefLabel", "label", "name", "title"),
    "description": ("definition", "IAO_0000115", "description", "comment"),
    "alias": ("altLabel", "hasExactSynonym", "alternateName"),
}
_KINDS = {word: kind for kind, words in _TEXTS.items() for word in words}


class _Text(NamedTuple):
    """The least is the best."""

    is_foreign: bool
    rank: int
    lacks_language: bool
    text: str


def read_rdf(path: Path, options: GraphOptions) -> GraphPart:
    statements = _statements(path, options)
    reader = _Reader(Vocabulary(statements), (options.language or "en").lower())
    reasons = [reader.read(each, f"statement {number}") for number, each in enumerate(statements, 1)]
    skips = Skips()
    for number, (statement, reason) in enumerate(zip(statements, reasons, strict=True), 1):
        if reason and (statement.subject, statement.predicate.value) not in reader.vocabulary.used:
            skips.add(reason, f"{path.name}, statement {number}")
    entities = reader.entities()
    return GraphPart.of_rows(
        path.name,
        reader.triples,
        reader.nodes(entities),
        default_names={iri: reader.name_of(iri) for iri in entities if not reader.given("name", iri)},
        relation_names={iri: reader.name_of(iri) for iri in {triple[1] for triple in reader.triples}},
        rows_about_nodes=len(statements) - skips.counts.total() - len(reader.triples),
        skips=skips,
        details={"role": "triples"},
    )


class _Reader:
    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        self.vocabulary = vocabulary
        self.language = language
        self.triples: list[tuple[str, str, str, str]] = []
        self.typings: list[tuple[str, str]] = []
        self.described: set[str] = set()
        self.texts: dict[tuple[str, str], list[_Text]] = defaultdict(list)

    def read(self, statement: Quad, place: str) -> str:
        """Returns why the statement was not used, if it was not."""
        subject, value = statement.subject, statement.object
        predicate = statement.predicate.value
        if not isinstance(subject, NamedNode):
            return BLANK_NODE
        word = _last_part(predicate)
        if reason := self.vocabulary.why_no_entity(subject):
            is_relation = subject in self.vocabulary.relations
            return "" if is_relation and self._read_text(subject, word, value) else reason
        if self._read_text(subject, word, value):
            self.described.add(subject.value)
            return ""
        if isinstance(value, Literal):
            return "literal value"
        if predicate == TYPE and isinstance(value, NamedNode) and value.value.startswith(SCHEMA_LANGUAGES):
            return "declaration"
        if predicate in (TYPE, SUBCLASS_OF) and (facts := self.vocabulary.facts(value)):
            for relation, tail in facts:
                self._add(subject, predicate if relation == SUBCLASS_OF else relation, tail, place)
            return ""
        reason = self.vocabulary.why_no_fact(subject, predicate, value)
        if not reason and isinstance(value, NamedNode):
            self._add(subject, predicate, value, place)
        return reason

    def _add(self, subject: NamedNode, predicate: str, value: NamedNode, place: str) -> None:
        if predicate == TYPE:
            self.typings.append((subject.value, value.value))
        else:
            self.triples.append((subject.value, predicate, value.value, place))

    def _read_text(self, subject: NamedNode, word: str, value: Term) -> bool:
        literal = self.vocabulary.text(value) if word in _KINDS else None
        if literal is None or not (text := clean(literal.value)):
            return False
        spoken = (literal.language or "").lower()
        is_other = self.language not in (spoken, spoken.split("-")[0])
        kind = _KINDS[word]
        is_foreign = is_other and bool(spoken)
        self.texts[kind, subject.value].append(_Text(is_foreign, _TEXTS[kind].index(word), is_other, text))
        return True

    def given(self, kind: str, iri: str) -> str | None:
        return min(self.texts[kind, iri]).text if (kind, iri) in self.texts else None

    def name_of(self, iri: str) -> str:
        return self.given("name", iri) or clean(unquote(_last_part(iri)).replace("_", " ")) or iri

    def entities(self) -> list[str]:
        return sorted(self.described | {iri for head, _, tail, _ in self.triples for iri in (head, tail)})

    def nodes(self, entities: list[str]) -> list[Node]:
        nodes = [Node(iri, self.given("name", iri), None, self.given("description", iri)) for iri in entities]
        for iri in entities:
            nodes += [Node(iri, alias=each.text) for each in self.texts.get(("alias", iri), ()) if not each.is_foreign]
        return [*nodes, *(Node(iri, type=self.name_of(kind)) for iri, kind in self.typings)]


def _statements(path: Path, options: GraphOptions) -> list[Quad]:
    # N-Triples is a part of Turtle. The base only lets relative IRIs parse: nothing is fetched.
    try:
        return list(parse(read_text(path, options.encoding), RdfFormat.TURTLE, base_iri="file:///", lenient=True))
    except SyntaxError as error:
        raise InputError(f"{path.name}, line {error.lineno}: not valid Turtle or N-Triples: {error.msg}") from error


def _last_part(iri: str) -> str:
    return re.split("[/#:]", iri.rstrip("/#"))[-1]

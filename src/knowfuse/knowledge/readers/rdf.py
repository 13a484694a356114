"""N-Triples and Turtle. Labels, comments and `rdf:type` describe entities; statements between two IRIs are triples."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pyoxigraph import Literal, NamedNode, RdfFormat, parse

from ...errors import InputError
from ..graphs.options import GraphOptions
from ..graphs.parts import GraphPart, Node
from ..records import clean
from ..skips import Skips
from .files import read_text

_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
# By the predicate's last part, the best first. IAO_0000115 is the OBO ontologies' "definition".
_TEXTS = {
    "name": ("prefLabel", "label", "name", "title"),
    "description": ("definition", "IAO_0000115", "description", "comment"),
    "alias": ("altLabel", "hasExactSynonym", "alternateName"),
}
_SCHEMA_LANGUAGES = (
    "http://www.w3.org/2002/07/owl#",
    "http://www.w3.org/2000/01/rdf-schema#",
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "http://www.w3.org/2004/02/skos/core#",
)


def read_rdf(path: Path, options: GraphOptions) -> GraphPart:
    language = (options.language or "en").lower()
    triples, typings, skips = [], [], Skips()
    texts: dict[tuple[str, str], list[tuple[Any, ...]]] = {}
    for number, (subject, predicate, value, _) in enumerate(_statements(path, options), 1):
        place = f"statement {number}"
        word = _last_part(predicate.value)
        kind = next((kind for kind, words in _TEXTS.items() if word in words), None)
        if not isinstance(subject, NamedNode) or not isinstance(value, NamedNode | Literal):
            skips.add("blank node", f"{path.name}, {place}")
        elif isinstance(value, Literal) and kind and (text := clean(value.value)):
            spoken = (value.language or "").lower()
            is_other = spoken != language and spoken.split("-")[0] != language
            preference = (is_other and bool(spoken), _TEXTS[kind].index(word), is_other, text)
            texts.setdefault((kind, subject.value), []).append(preference)
        elif isinstance(value, Literal):
            skips.add("literal value", f"{path.name}, {place}")
        elif predicate.value != _TYPE:
            triples.append((subject.value, predicate.value, value.value, place))
        elif value.value.startswith(_SCHEMA_LANGUAGES):
            skips.add("declaration", f"{path.name}, {place}")
        else:
            typings.append((subject.value, value.value))

    def given(kind: str, iri: str) -> str | None:
        return min(texts[kind, iri])[-1] if (kind, iri) in texts else None

    def name_of(iri: str) -> str:
        return given("name", iri) or clean(unquote(_last_part(iri)).replace("_", " ")) or iri

    entities = sorted({iri for triple in triples for iri in (triple[0], triple[2])} | {iri for _, iri in texts})
    nodes = [Node(iri, given("name", iri), None, given("description", iri)) for iri in entities]
    for iri in entities:
        nodes += [Node(iri, alias=text) for is_foreign, *_, text in texts.get(("alias", iri), ()) if not is_foreign]
    return GraphPart.of_rows(
        path.name,
        triples,
        [*nodes, *(Node(iri, type=name_of(kind)) for iri, kind in typings)],
        default_names={iri: name_of(iri) for iri in entities if not given("name", iri)},
        relation_names={iri: name_of(iri) for iri in {triple[1] for triple in triples}},
        rows_about_nodes=len(typings) + sum(map(len, texts.values())),
        skips=skips,
        details={"role": "triples"},
    )


def _statements(path: Path, options: GraphOptions) -> Iterator[Any]:
    # N-Triples is a part of Turtle. The base only lets relative IRIs parse: nothing is fetched.
    try:
        yield from parse(read_text(path, options.encoding), RdfFormat.TURTLE, base_iri="file:///", lenient=True)
    except SyntaxError as error:
        raise InputError(f"{path.name}, line {error.lineno}: not valid Turtle or N-Triples: {error.msg}") from error


def _last_part(iri: str) -> str:
    return re.split("[/#:]", iri.rstrip("/#"))[-1]

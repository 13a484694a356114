"""An OBO ontology as a graph: each `is_a` and `relationship` is a triple, and a term's `namespace` is its type."""

from __future__ import annotations

from pathlib import Path

from ..graphs.parts import GraphPart, Node
from ..options import FileOptions
from ..records import clean
from ..skips import Skips
from .obo_terms import NOT_DEFINED, OBSOLETE, Term, read_ontology


def read_obo_graph(path: Path, options: FileOptions) -> GraphPart:
    ontology = read_ontology(path, options)
    triples = []
    skips = Skips()
    for term in ontology.terms:
        for link in term.links:
            place = f"line {link.line}"
            if problem := _why_unused(term) or link.problem:
                skips.add(problem, f"{path.name}, {place}")
            else:
                triples.append((term.id, link.relation, link.target, place))
    left_out = ontology.left_out
    left_out.update(filter(None, map(_why_unused, ontology.terms)))
    return GraphPart.of_rows(
        path.name,
        triples,
        [node for term in ontology.terms if not _why_unused(term) for node in _nodes(term)],
        relation_names={id: clean(name) for id, name in ontology.relation_names.items() if clean(name)},
        if_unnamed=NOT_DEFINED,
        skips=skips,
        details={"role": "triples", "left_out": dict(left_out)},
    )


def _why_unused(term: Term) -> str:
    if term.is_obsolete:
        return OBSOLETE
    return "" if term.id else "term without an id"


def _nodes(term: Term) -> list[Node]:
    texts = (term.name, term.namespace, *term.definitions[:1])
    aliases = [Node(term.id, alias=clean(synonym) or None) for synonym in term.synonyms]
    return [Node(term.id, *(clean(text) or None for text in texts)), *aliases]

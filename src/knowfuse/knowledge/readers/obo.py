"""An OBO ontology as a lexicon: each term gives its definition, exact synonyms, comment and its parents' names."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from ..options import FileOptions
from ..records import Attribute, Entry, Reading, Record
from .obo_terms import IS_A, NOT_DEFINED, OBSOLETE, Term, read_ontology


def read_obo(path: Path, options: FileOptions) -> Reading:
    ontology = read_ontology(path, options)
    names = {term.id: term.name for term in ontology.terms if term.id and term.name and not term.is_obsolete}
    entries = [_entry(term, names, ontology.left_out) for term in ontology.terms]
    return Reading(entries, {"left_out": dict(ontology.left_out)})


def _entry(term: Term, names: dict[str, str], left_out: Counter[str]) -> Entry:
    place = f"line {term.line}"
    if term.is_obsolete:
        return Entry(place, problem=OBSOLETE)
    parents = []
    for link in term.links:
        if link.problem:
            left_out[link.problem] += 1
        elif link.relation != IS_A:
            left_out["relationship, which only a graph holds"] += 1
        elif link.target not in names:
            left_out[f"link to a {NOT_DEFINED}"] += 1
        else:
            parents.append(names[link.target])
    texts = {"definition": term.definitions, "synonym": term.synonyms, "comment": term.comments, "parent": parents}
    # A term may go on in a later stanza, which need not repeat its name.
    name = names.get(term.id, term.name)
    records: list[Record] = [Attribute(name, category, text, term.id) for category in texts for text in texts[category]]
    return Entry(place, records)

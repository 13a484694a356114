"""What OWL and SKOS mean by their statements: which are facts, and which only keep the vocabulary's books."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, Triple

from .obo_terms import AXIOM, NOT_ALWAYS_TRUE, OBSOLETE

Term = NamedNode | BlankNode | Literal | Triple

OWL = "http://www.w3.org/2002/07/owl#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
SCHEMA_LANGUAGES = (OWL, RDF, RDFS, SKOS, SKOS_XL, OBO_IN_OWL)
TYPE = f"{RDF}type"
SUBCLASS_OF = f"{RDFS}subClassOf"
BOOKKEEPING = "bookkeeping"
BLANK_NODE = "blank node"


def _iris(namespace: str, names: str) -> set[str]:
    return {namespace + name for name in names.split()}


# All other properties of the schema languages are about the vocabulary.
_FACTS = {
    *(TYPE, SUBCLASS_OF, f"{RDFS}member", f"{RDF}value", f"{OWL}sameAs"),
    *_iris(SKOS, "broader narrower related broaderTransitive narrowerTransitive"),
    *_iris(SKOS, "exactMatch closeMatch broadMatch narrowMatch relatedMatch"),
}
_AXIOMS = _iris(OWL, "equivalentClass disjointWith disjointUnionOf differentFrom intersectionOf unionOf complementOf")
# Curation status, editor, source, reason for obsolescence, tracker item, origin, and replacement.
_EDITORS_NOTES = _iris("http://purl.obolibrary.org/obo/IAO_", "0000114 0000117 0000119 0000231 0000233 0000412 0100001")
# A book's creator is a fact. A class's creator is its editor.
_CREDITS = {
    iri
    for namespace in ("http://purl.org/dc/terms/", "http://purl.org/dc/elements/1.1/")
    for iri in _iris(namespace, "creator contributor publisher source license rights conformsTo replaces isReplacedBy")
}
_CONCEPT_TYPES = {f"{OWL}Class", f"{RDFS}Class", f"{SKOS}Concept"}
_APPARATUS_TYPES = {
    *_iris(OWL, "Ontology Axiom Restriction AllDisjointClasses AllDifferent NegativePropertyAssertion"),
    *_iris(SKOS, "ConceptScheme Collection OrderedCollection"),
    *(f"{SKOS_XL}Label", f"{RDFS}Datatype", f"{RDF}Statement"),
}
_OF_APPARATUS = {
    *_iris(OWL, "imports versionIRI inverseOf onProperty"),
    *_iris(RDFS, "domain range subPropertyOf"),
    *(f"{SKOS}member", f"{SKOS}hasTopConcept", f"{SKOS_XL}literalForm"),
}
_TO_APPARATUS = {
    *_iris(OWL, "imports versionIRI inverseOf onProperty"),
    *_iris(SKOS, "inScheme topConceptOf"),
    *(f"{RDFS}subPropertyOf", f"{OBO_IN_OWL}inSubset", f"{OBO_IN_OWL}hasSynonymType"),
}
_OBSOLETE_CLASSES = {f"{OWL}DeprecatedClass", f"{OWL}DeprecatedProperty", f"{OBO_IN_OWL}ObsoleteClass"}
_LIMITS = _iris(OWL, "allValuesFrom maxCardinality maxQualifiedCardinality onClass")


class Vocabulary:
    """What a file's statements say about its terms. `used` gains the statements that `text` and `facts` draw on."""

    def __init__(self, statements: Iterable[Quad]) -> None:
        self.used: set[tuple[Term, str]] = set()
        self.relations: set[Term] = set()
        self._parts: dict[Term, dict[str, Term]] = defaultdict(dict)
        self._concepts: set[Term] = set()
        self._no_entities: dict[Term, str] = {}
        for statement in statements:
            self._note(statement.subject, statement.predicate, statement.object)

    def _note(self, subject: Term, predicate: NamedNode, value: Term) -> None:
        iri = predicate.value
        kind = value.value if isinstance(value, NamedNode) and iri in (TYPE, SUBCLASS_OF) else ""
        is_property = kind.startswith(SCHEMA_LANGUAGES) and kind.endswith("Property")
        self.relations.add(value if iri == f"{OWL}onProperty" else predicate)
        self._no_entities.setdefault(predicate, BOOKKEEPING)
        if iri in _OF_APPARATUS or (iri == TYPE and (is_property or kind in _APPARATUS_TYPES)):
            self._no_entities.setdefault(subject, BOOKKEEPING)
        if iri in _TO_APPARATUS:
            self._no_entities.setdefault(value, BOOKKEEPING)
        if kind in _OBSOLETE_CLASSES or (iri == f"{OWL}deprecated" and _text(value) in ("true", "1")):
            self._no_entities[subject] = OBSOLETE
        if kind in _CONCEPT_TYPES:
            self._concepts.add(subject)
        if iri.startswith((OWL, RDF, SKOS_XL)) and iri != TYPE:
            self._parts[subject][iri] = value

    def why_no_entity(self, term: Term) -> str:
        """Empty for what may be an entity."""
        if not isinstance(term, NamedNode):
            return BLANK_NODE
        return self._no_entities.get(term) or (BOOKKEEPING if term.value.startswith(SCHEMA_LANGUAGES) else "")

    def why_no_fact(self, subject: Term, predicate: str, value: Term) -> str:
        """Empty for a fact between two entities."""
        if reason := self.why_no_entity(subject):
            return reason
        if predicate in _AXIOMS:
            return AXIOM
        is_about_vocabulary = predicate.startswith(SCHEMA_LANGUAGES) and predicate not in _FACTS
        if is_about_vocabulary or predicate in _EDITORS_NOTES or (predicate in _CREDITS and subject in self._concepts):
            return BOOKKEEPING
        if self._parts.get(value, {}).keys() & _LIMITS and predicate in (TYPE, SUBCLASS_OF):
            return NOT_ALWAYS_TRUE
        return self.why_no_entity(value)

    def text(self, value: Term) -> Literal | None:
        """A literal, or that of a node which stands for one, as SKOS-XL's labels do."""
        if isinstance(value, Literal):
            return value
        for predicate in (f"{SKOS_XL}literalForm", f"{RDF}value"):
            if isinstance(literal := self._parts.get(value, {}).get(predicate), Literal):
                self.used.add((value, predicate))
                return literal
        return None

    def facts(self, superclass: Term) -> list[tuple[str, NamedNode]]:
        """The relations and tails that hold of every member of a class which is a restriction or an intersection."""
        facts = []
        classes = [superclass]
        for each in classes:
            parts = self._parts.get(each, {})
            tail = _some_value(parts)
            relation = parts.get(f"{OWL}onProperty")
            if isinstance(relation, NamedNode) and isinstance(tail, NamedNode) and not self.why_no_entity(tail):
                facts.append((relation.value, tail))
                self.used.update((each, predicate) for predicate in (TYPE, *parts))
            elif each != superclass and isinstance(each, NamedNode) and not self.why_no_entity(each):
                facts.append((SUBCLASS_OF, each))
            elif isinstance(each, BlankNode):
                classes += [member for member in self._list(parts.get(f"{OWL}intersectionOf")) if member not in classes]
        return facts

    def _list(self, cell: Term | None) -> list[Term]:
        cells: dict[Term, Term] = {}
        while cell is not None and cell not in cells and f"{RDF}first" in self._parts.get(cell, {}):
            cells[cell] = self._parts[cell][f"{RDF}first"]
            cell = self._parts[cell].get(f"{RDF}rest")
        return list(cells.values())


def _some_value(restriction: dict[str, Term]) -> Term | None:
    """What the restriction demands at least one of."""
    least = restriction.get(f"{OWL}qualifiedCardinality", restriction.get(f"{OWL}minQualifiedCardinality"))
    if _text(least).strip("+0"):
        return restriction.get(f"{OWL}onClass")
    return restriction.get(f"{OWL}someValuesFrom", restriction.get(f"{OWL}hasValue"))


def _text(value: Term | None) -> str:
    return value.value.lower() if isinstance(value, Literal) else ""

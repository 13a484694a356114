from pathlib import Path

import pytest

from knowfuse import Graph, InputError, Lexicon
from knowfuse.knowledge.entities import KnowledgeBase
from tests.samples import shared_file

CASES = Path(__file__).parents[2] / "cases/ontology"
TURTLE = """@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
:D1 a :Disease, owl:NamedIndividual ;
    rdfs:label "痛风"@zh, "gout"@en-GB ;
    rdfs:comment "Crystals in a joint." ;
    rdfs:subClassOf :Joint_disease, [ owl:onProperty :P1 ] ;
    :P1 :D2 ;
    :onset 40 .
:D2 rdfs:label "colchicine" .
:P1 rdfs:label "is treated by" .
"""
OBO = """[Term]
id: D:1
name: gout
namespace: disease
def: "Crystals in a joint." []
is_a: D:2 ! arthritis
is_a: X:9
relationship: RO:1 D:3 {source="a"} ! toe

[Term]
id: D:2
name: arthritis

[Term]
id: D:3
name: toe

[Term]
id: D:4
name: podagra
is_obsolete: true
is_a: D:1

[Typedef]
id: RO:1
name: located in
"""


def load(tmp_path, name, text, **options):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return Graph.load(tmp_path / name, **options)


def test_turtle_gives_names_types_and_triples_and_counts_the_rest(tmp_path):
    graph = load(tmp_path, "a.ttl", TURTLE)
    assert graph.in_words(graph.triples) == [
        ("gout", "is treated by", "colchicine"),
        ("gout", "sub Class Of", "Joint disease"),
    ]
    assert (graph.types, graph.names([0], described=True)) == (["Disease"], ["gout, Crystals in a joint."])
    summary = graph.summary()
    assert (summary["read"], summary["skipped"]) == (12, {"declaration": 1, "blank node": 2, "literal value": 1})
    assert load(tmp_path, "a.ttl", TURTLE, language="zh").names([0]) == ["痛风"]


def test_labels_may_be_in_another_file_of_n_triples(tmp_path):
    (tmp_path / "labels.nt").write_text(
        '<urn:x:1> <http://www.w3.org/2000/01/rdf-schema#label> "M\\u00E9ni\\u00E8re" .\n'
    )
    (tmp_path / "facts.nt").write_text("<urn:x:1> <http://example.org/causes> <http://example.org/ear%20ache> .\n")
    graph = Graph.load(tmp_path)
    assert graph.in_words(graph.triples) == [("Ménière", "causes", "ear ache")]


def test_broken_turtle_names_the_line(tmp_path):
    with pytest.raises(InputError, match=r"a\.ttl, line 10: not valid Turtle"):
        load(tmp_path, "a.ttl", TURTLE.replace('"colchicine"', "colchicine"))
    with pytest.raises(InputError, match="--method adapter_fusion"):
        Lexicon.load(tmp_path / "a.ttl")


def test_obo_gives_its_links_and_counts_those_that_lead_nowhere(tmp_path):
    graph = load(tmp_path, "a.obo", OBO)
    assert graph.in_words(graph.triples) == [("gout", "is a", "arthritis"), ("gout", "located in", "toe")]
    assert graph.types == ["disease"]
    assert graph.summary()["skipped"] == {"obsolete term": 1, "term that is obsolete or not defined": 1}


def test_owl_gives_its_restrictions_and_labels_and_none_of_its_bookkeeping():
    graph = KnowledgeBase.load(CASES / "onto.ttl")
    assert sorted(graph.in_words(graph.triples)) == [
        ("animal", "narrower", "cat"),
        ("cat", "broader", "animal"),
        ("dog", "broader", "animal"),
        ("heart", "sub Class Of", "organ"),
        ("valve", "part of", "heart"),
        ("valve", "sub Class Of", "organ"),
    ]
    assert sorted(graph.all_names()) == ["animal", "cat", "dog", "heart", "organ", "valve"]
    summary = graph.summary()
    assert (summary["read"], summary["skipped"]) == (36, {"bookkeeping": 8, "declaration": 6, "obsolete term": 5})


@pytest.mark.parametrize(("name", "entities", "triples"), [("owl_restrictions", 5, 8), ("skos_languages", 6, 5)])
def test_schemes_collections_subsets_and_properties_are_no_entities(name, entities, triples):
    graph = KnowledgeBase.load(CASES / f"{name}.ttl")
    assert (len(graph.entities), len(graph)) == (entities, triples)


OWL = TURTLE[: TURTLE.index(":D1")] + "@prefix dc: <http://purl.org/dc/terms/> . :x :near :y .\n"
HAS = "owl:onProperty :has ;"


@pytest.mark.parametrize(
    ("statements", "facts", "reason"),
    [
        (f":a rdfs:subClassOf [ {HAS} owl:hasValue :b ]", ["a has b"], None),
        (f":a a [ {HAS} owl:someValuesFrom :b ]", ["a has b"], None),
        (f":a rdfs:subClassOf :r . :r {HAS} owl:someValuesFrom :b", ["a has b"], None),
        (f":a rdfs:subClassOf [ {HAS} owl:minQualifiedCardinality 2 ; owl:onClass :b ]", ["a has b"], None),
        (
            f":a rdfs:subClassOf [ owl:intersectionOf ( :c [ {HAS} owl:someValuesFrom :b ] ) ]",
            ["a has b", "a sub Class Of c"],
            None,
        ),
        (f":a rdfs:subClassOf [ {HAS} owl:qualifiedCardinality 0 ; owl:onClass :b ]", [], "denied or optional"),
        (f":a rdfs:subClassOf [ {HAS} owl:maxQualifiedCardinality 2 ; owl:onClass :b ]", [], "denied or optional"),
        (f":a rdfs:subClassOf [ {HAS} owl:allValuesFrom :b ]", [], "denied or optional"),
        (f":a rdfs:subClassOf [ owl:complementOf [ {HAS} owl:someValuesFrom :b ] ]", [], "blank node"),
        (f":a rdfs:subClassOf [ owl:unionOf ( :c [ {HAS} owl:someValuesFrom :b ] ) ]", [], "blank node"),
        (f":a owl:equivalentClass [ {HAS} owl:someValuesFrom :b ]", [], "logical definition"),
        (":a :has :b . :b owl:deprecated true", [], "obsolete term"),
        (":a :has :b . :b owl:deprecated false", ["a has b"], None),
        (":a rdfs:subClassOf owl:Thing", [], "bookkeeping"),
        (":a a owl:Class ; dc:creator :b", [], "bookkeeping"),
        (":a a :Book ; dc:creator :b", ["a creator b"], None),
    ],
)
def test_only_what_holds_of_every_member_is_a_fact(tmp_path, statements, facts, reason):
    graph = load(tmp_path, "a.ttl", f"{OWL}{statements} .")
    assert sorted(map(" ".join, graph.in_words(graph.triples))) == [*facts, "x near y"]
    assert not reason or reason in str(graph.skips)


def test_the_gene_ontology_is_the_same_graph_in_obo_and_in_owl():
    def facts(name):
        graph = Graph.load(shared_file(f"ontologies/go-nucleus.{name}"))
        triples = graph.in_words(graph.triples)
        return {(head, link.replace("sub Class Of", "is a"), tail) for head, link, tail in triples}

    # The OBO file has this one as an annotation.
    assert facts("owl.ttl") == facts("obo") | {("lepton", "skos exact Match", "SWEET lepton")}
    assert len(Graph.load(shared_file("ontologies/go-nucleus.obo"))) == 340

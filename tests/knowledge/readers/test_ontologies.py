import pytest

from knowfuse import Graph, InputError, Lexicon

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

from pathlib import Path

import pytest

from knowfuse import Graph, InputError, Lexicon
from knowfuse.cli import main
from knowfuse.knowledge.entities import KnowledgeBase

CASES = Path(__file__).parents[2] / "cases"
ONTOLOGY = r"""format-version: 1.2

[Term]
id: X:1
name: Pain ! a remark
def: "It hurts ! Say \"ouch\" {loudly}." [PMID:1] {source="me"}
[Term]
id: X:2
name: Sore toe
synonym: "Toe ache" EXACT layperson []
comment: Common\, and mild.
xref: not a valid xref at all
is_a: X:1 {inferred="true"} ! Pain
is_a: ELSEWHERE:3

[Term]
id: X:4
name: Old
def: "Gone." []
is_obsolete: true

[Term]
id: X:5
name: Bare

[Typedef]
id: part_of
def: "Not a term." []
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_terms_give_definitions_synonyms_comments_and_parents(tmp_path, line_end):
    (tmp_path / "a.obo").write_bytes(ONTOLOGY.replace("\n", line_end).encode())
    lexicon = Lexicon.load(tmp_path / "a.obo")
    assert lexicon.records == [
        ("Pain", "definition", 'It hurts ! Say "ouch" {loudly}.', "X:1"),
        ("Sore toe", "synonym", "Toe ache", "X:2"),
        ("Sore toe", "comment", "Common, and mild.", "X:2"),
        ("Sore toe", "parent", "Pain", "X:2"),
    ]
    assert lexicon.skips.first_places == {"obsolete term": ["a.obo, line 16"], "no text": ["a.obo, line 22"]}


@pytest.mark.parametrize(
    ("text", "message"), [(ONTOLOGY[: ONTOLOGY.index("hurts")], "line 6: .*cut off"), ("hello", r"no \[Term\]")]
)
def test_a_broken_ontology_is_refused(tmp_path, text, message):
    (tmp_path / "a.obo").write_text(text)
    with pytest.raises(InputError, match=message):
        Lexicon.load(tmp_path / "a.obo")


def test_as_a_lexicon_only_exact_synonyms_are_synonyms_and_the_rest_is_counted():
    lexicon = Lexicon.load(CASES / "ontology/t.obo")
    assert lexicon.records == [
        ("heart", "definition", 'A "pump" ! of blood.', "X:1"),
        ("heart", "synonym", "cardium", "X:1"),
        ("heart", "parent", "organ", "X:1"),
        ("organ", "definition", "A part.", "X:2"),
    ]
    assert lexicon.sources[0]["left_out"] == {
        "synonym that is not exact": 1,
        "synonym that was withdrawn": 1,
        "stanza that is no term": 1,
        "link that is denied or optional": 1,
        "link that holds only under a condition": 1,
        "logical definition or axiom": 2,
    }


def test_as_a_graph_qualified_links_are_counted_and_the_default_namespace_is_the_type():
    graph = KnowledgeBase.load(CASES / "ontology/t.obo")
    assert graph.in_words(graph.triples) == [("heart", "is a", "organ")]
    assert (graph.types, len(graph.entity_types)) == (["anatomy"], 3)
    assert graph.names_of(0) == ["heart", "cardium"]
    assert graph.summary()["skipped"] == {
        "link that is denied or optional": 1,
        "link that holds only under a condition": 1,
        "logical definition or axiom": 2,
    }


@pytest.mark.parametrize("method", ["long_answer", "adapter_fusion", "entities"])
def test_inspect_shows_what_is_left_out(method, capsys):
    main(["inspect", str(CASES / "ontology/t.obo"), "--method", method])
    assert "1 (synonym that is not exact)" in capsys.readouterr().out


def test_namesakes_keep_their_ids():
    records = Lexicon.load(CASES / "homonyms/o.obo").records
    assert [(each.id, each.text) for each in records if each.entity == "cold"] == [
        ("X:1", "A viral infection."),
        ("X:2", "A low temperature."),
        ("X:2", "state"),
    ]


def with_line(tmp_path, line, header=""):
    terms = f"[Term]\nid: A\nname: a\nis_a: C\n{line}\n[Term]\nid: B\nname: b\n[Term]\nid: C\nname: c\n"
    (tmp_path / "a.obo").write_text(f"{header}\n{terms}")
    return tmp_path / "a.obo"


@pytest.mark.parametrize(
    ("line", "is_fact"),
    [
        ("is_a: B!b", True),
        ('is_a: B {source="x, cardinality=0 ! {y}"} ! b', True),
        ('is_a: B ! b {cardinality="0"}', True),
        ('relationship: has B {cardinality="2"}', True),
        ('relationship: has B {minCardinality="1", maxCardinality="2"}', True),
        ('relationship: has B {all_only="true", all_some="true"}', True),
        ("relationship: has B{cardinality=0}", False),
        ('relationship: has B {source="x", maxCardinality="0"}', False),
        ('relationship: has B {minCardinality="0"}', False),
        ('relationship: has B {all_only="true"}', False),
        ('is_a: B {gci_filler="C", gci_relation="part_of"} ! b', False),
    ],
)
def test_a_link_is_a_fact_only_if_it_always_holds(tmp_path, line, is_fact):
    graph = Graph.load(with_line(tmp_path, line))
    assert ("b" in graph.all_names(), graph.skips.counts.total()) == (is_fact, 0 if is_fact else 1)


@pytest.mark.parametrize(
    ("line", "synonyms"),
    [
        ('synonym: "x" []', []),
        ('synonym: "x" NARROW UK []', []),
        ('synonym: "x" EXACT OLD []', []),
        ('broad_synonym: "x" []', []),
        ('synonym: "x" UK []', ["x"]),
        ('exact_synonym: "x" []', ["x"]),
        ('synonym: "2,2"-x acid" EXACT []', ['2,2"-x acid']),
    ],
)
def test_a_synonym_s_scope_may_come_from_its_tag_or_its_type(tmp_path, line, synonyms):
    header = 'synonymtypedef: UK "British spelling" EXACT\nsynonymtypedef: OLD "deprecated synonym"'
    records = Lexicon.load(with_line(tmp_path, line, header)).records
    assert [each.text for each in records if each.category == "synonym"] == synonyms

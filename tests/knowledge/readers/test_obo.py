import pytest

from knowfuse import InputError, Lexicon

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
        ("Pain", "definition", 'It hurts ! Say "ouch" {loudly}.'),
        ("Sore toe", "synonym", "Toe ache"),
        ("Sore toe", "comment", "Common, and mild."),
        ("Sore toe", "parent", "Pain"),
    ]
    assert lexicon.skips.first_places == {"obsolete term": ["a.obo, line 16"], "no text": ["a.obo, line 22"]}


@pytest.mark.parametrize(
    ("text", "message"), [(ONTOLOGY[: ONTOLOGY.index("hurts")], "line 6: .*cut off"), ("hello", r"no \[Term\]")]
)
def test_a_broken_ontology_is_refused(tmp_path, text, message):
    (tmp_path / "a.obo").write_text(text)
    with pytest.raises(InputError, match=message):
        Lexicon.load(tmp_path / "a.obo")

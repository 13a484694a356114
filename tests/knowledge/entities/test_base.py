import pytest

from knowfuse import Graph, InputError, KnowledgeBase, Lexicon
from tests.knowledge.readers.test_wordnet import ADJECTIVES, NOUNS
from tests.samples import ATTRIBUTES, ENTITIES, SENSES, TRIPLES, write_csv
from tests.umls_sample import atom, write_umls


def described(knowledge):
    return [
        (knowledge.names_of(at), [knowledge.types[kind] for kind in knowledge.types_of(at)], knowledge.description(at))
        for at in range(len(knowledge.entities))
    ]


def test_a_list_of_entities_needs_no_triples_and_keeps_namesakes_apart(tmp_path):
    rows = [
        {"term": "bat", "category": "Animal", "definition": "it flies", "synonyms": "flittermouse; bat"},
        {"term": "bat", "category": "Tool|Toy", "definition": "it hits", "synonyms": ""},
        {"term": "", "category": "Tool", "definition": "", "synonyms": ""},
    ]
    knowledge = KnowledgeBase.load(write_csv(tmp_path / "a.csv", rows))
    assert described(knowledge) == [
        (["bat", "flittermouse"], ["Animal"], "it flies"),
        (["bat"], ["Tool", "Toy"], "it hits"),
    ]
    assert (len(knowledge), knowledge.used, knowledge.summary()["skipped"]) == (0, 2, {"empty name": 1})
    with pytest.raises(InputError, match="no column 'other'"):
        KnowledgeBase.load(rows, alias_column="other")


@pytest.mark.parametrize(("name", "header"), [("a.csv", "Name\n"), ("a.txt", "")])
def test_names_alone_are_a_list(tmp_path, name, header):
    (tmp_path / name).write_text(f"{header}hay fever\nkidney stone\nNA\n")
    assert KnowledgeBase.load(tmp_path / name).all_names() == ["NA", "hay fever", "kidney stone"]


def test_a_table_that_was_copied_from_a_chat_has_no_entity_for_its_fence(tmp_path):
    (tmp_path / "a.csv").write_text("```csv\nname,type\ngout,Disease\nflu,Disease\n```\n")
    assert KnowledgeBase.load(tmp_path / "a.csv").all_names() == ["flu", "gout"]
    (tmp_path / "a.csv").write_text("name,type\n")
    with pytest.raises(InputError, match=r"no usable rows \(there are none\)"):
        KnowledgeBase.load(tmp_path / "a.csv")


def test_aliases_are_split_at_the_chinese_mark_and_commas_are_counted():
    knowledge = KnowledgeBase.load([{"名称": "咳嗽", "别名": "咳、干咳|cough, dry"}])
    assert knowledge.names_of(0) == ["咳嗽", "cough, dry", "咳", "干咳"]
    assert knowledge.summary()["aliases_with_commas"] == 1


def test_a_lexicons_senses_are_entities_and_its_attributes_are_triples():
    senses = KnowledgeBase.load(SENSES)
    assert [names for names, *_ in described(senses)] == [["bank"], ["bank"], ["bat"], ["bat"]]
    assert senses.digest() == KnowledgeBase.of(Lexicon.load(SENSES)).digest()
    extra = [
        {"entity": "flu", "category": kind, "text": text}
        for kind, text in [("definition", "a bug"), ("synonym", "grippe")]
    ]
    facts = KnowledgeBase.load(ATTRIBUTES + extra)
    assert sorted(facts.in_words(facts.triples)) == sorted(tuple(row.values()) for row in ATTRIBUTES)
    assert (["flu", "grippe"], [], "a bug") in described(facts)
    assert facts.summary()["read"] == facts.used == len(ATTRIBUTES) + 2


def test_wordnet_is_a_graph_with_supersenses_and_aliases(tmp_path):
    (tmp_path / "data.noun").write_text(NOUNS.replace("001 @", "003 + 00000300 a 0101 + 00000400 v 0101 @"))
    (tmp_path / "data.adj").write_text(ADJECTIVES)
    knowledge = KnowledgeBase.load(tmp_path)
    assert described(knowledge) == [
        (["bat", "racket club"], ["noun.artifact"], "a club; used in games"),
        (["bat"], ["noun.animal"], 'an animal that some call a "flying mouse"'),
        (["batty", "mad"], ["adj.all"], "not sane"),
    ]
    assert knowledge.in_words(knowledge.triples) == [
        ("bat", "is a kind of", "bat"),
        ("bat", "shares its root with", "batty"),
    ]
    assert knowledge.summary()["skipped"] == {"synset in a file that was not given": 1}


ONTOLOGIES = {
    "a.obo": '[Term]\nid: A:1\nname: gout\nsynonym: "podagra" EXACT []\nsynonym: "EXACT" BROAD []\nis_a: A:2\n'
    "[Term]\nid: A:2\nname: disease\n",
    "a.ttl": "@prefix s: <http://www.w3.org/2004/02/skos/core#> ."
    '<gout> s:altLabel "podagra"@en, "Gicht"@de; s:broader <disease> .',
}


@pytest.mark.parametrize("name", ONTOLOGIES)
def test_an_ontologys_exact_synonyms_are_aliases(tmp_path, name):
    (tmp_path / name).write_text(ONTOLOGIES[name])
    assert sorted(names for names, *_ in described(KnowledgeBase.load(tmp_path / name))) == [
        ["disease"],
        ["gout", "podagra"],
    ]


def test_a_umls_concepts_other_atoms_are_aliases(tmp_path):
    atoms = [atom("C1", "podagra", status="S"), atom("C1", "Gicht", "GER"), atom("C1", "old", suppress="O")]
    assert KnowledgeBase.load(write_umls(tmp_path, atoms)).names_of(0) == ["gout", "podagra"]
    assert not len(Graph.load(tmp_path).aliases)


def test_entities_in_no_triple_and_in_several_lists_are_kept():
    lone = {"name": "CML", "type": "Disease", "description": "a cancer", "aliases": "t(9;22) leukemia;Ph+"}
    assert (["CML", "Ph+", "t(9;22) leukemia"], ["Disease"], "a cancer") in described(
        KnowledgeBase.load(TRIPLES, [*ENTITIES, lone])
    )
    assert "CML" not in Graph.load(TRIPLES, [*ENTITIES, lone]).all_names()
    assert len(KnowledgeBase.load([lone], [{"term": "CML", "definition": "a markup language"}]).entities) == 2


def test_a_shuffled_copy_still_keeps_test_triples_out():
    rows = [{**row, "split": "train" if at % 5 else "test"} for at, row in enumerate(TRIPLES)]
    assert len(KnowledgeBase.load(rows).shuffled(0.5, 0).set_aside["test"]) == 20


def test_shuffling_also_trades_what_is_known_of_each_entity():
    knowledge = KnowledgeBase.of(Graph.load(TRIPLES, ENTITIES))
    true, mixed = described(knowledge), described(knowledge.shuffled(1, 0))
    for part in (lambda names, kinds, text: names[1], lambda *each: each[1], lambda *each: each[2]):
        before, after = ([part(*each) for each in entities] for entities in (true, mixed))
        assert sorted(before) == sorted(after)
        assert sum(one != other for one, other in zip(before, after, strict=True)) > len(true) / 3
    assert described(knowledge.shuffled(0, 0)) == true
    assert described(KnowledgeBase.load(ENTITIES).shuffled(1, 0)) != true


def test_rows_that_can_be_read_only_once_give_the_same_graph():
    rows = [{"head": "aspirin", "relation": "treats", "tail": tail} for tail in ("headache", "fever")]
    assert KnowledgeBase.load(iter(rows)).digest() == KnowledgeBase.load(rows).digest()

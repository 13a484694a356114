from pathlib import Path

import pytest

from knowfuse import Attribute, Graph, InputError, KnowledgeBase, Lexicon

CASES = Path(__file__).parents[1] / "cases" / "homonyms"


def load(tmp_path, *texts, **options):
    paths = [tmp_path / f"{number}.csv" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    return Lexicon.load(*paths, **options)


def entities(lexicon):
    return sorted({(record.entity, record.id) for record in lexicon.records})


def test_one_name_with_two_ids_is_two_entities():
    lexicon = Lexicon.load(CASES / "glossary.csv")
    assert lexicon.records[:2] == [
        Attribute("cold", "definition", "A viral infection of the nose.", "E1"),
        Attribute("cold", "definition", "A low temperature.", "E2"),
    ]
    assert lexicon.summary()["entities"] == 3
    assert [record.id for record in lexicon.shuffled(1, seed=0).records] == ["E1", "E2", "E3"]
    assert KnowledgeBase.of(lexicon).entities["id"].to_pylist() == ["E1", "E2", "E3"]


@pytest.mark.parametrize("keys", [("1", "2", "3"), ("f-91", "f-17", "f-40")])
def test_the_key_of_a_fact_does_not_split_its_entity(tmp_path, keys):
    text = "id,entity,category,text\n{},gout,symptom,hot toe\n{},gout,cause,urate\n{},flu,symptom,fever\n"
    assert entities(load(tmp_path, text.format(*keys))) == [("flu", ""), ("gout", "")]


def test_an_id_that_comes_back_with_its_name_is_the_entitys(tmp_path):
    text = "id,entity,category,text\n7,cold,symptom,cough\n7,cold,cause,virus\n8,cold,cause,winter\n"
    assert entities(load(tmp_path, text)) == [("cold", "7"), ("cold", "8")]


def test_a_header_or_a_flag_can_say_whose_id_it_is(tmp_path):
    text = ",entity,category,text\nA,cold,symptom,cough\nB,cold,cause,winter\n"
    expected = [("cold", "A"), ("cold", "B")]
    assert entities(load(tmp_path, "entity_id" + text)) == expected
    assert entities(load(tmp_path, "ref" + text, id_column="ref")) == expected


def test_row_numbers_are_no_ids(tmp_path):
    rows = ",term,definition\n1,gout,hot toe\n2,gout,urate in a joint\n"
    assert entities(load(tmp_path, "no" + rows)) == [("gout", "")]
    other = "id,term,definition\n1,flu,fever\n2,apnea,no breath\n3,gout,a rich man's ill\n"
    assert entities(load(tmp_path, "id" + rows, other)) == [("apnea", ""), ("flu", ""), ("gout", "")]


def test_a_fact_without_an_id_goes_to_the_only_entity_of_its_name(tmp_path):
    lexicon = load(tmp_path, "id,term,definition\nE3,gout,hot toe\n", "entity,category,text\ngout,cause,urate\n")
    assert entities(lexicon) == [("gout", "E3")]


def test_a_fact_that_names_an_entity_links_to_its_id(tmp_path):
    text = "entity id,entity,category,text\nA,gout,parent,arthritis\nB,arthritis,site,joint\n"
    knowledge = KnowledgeBase.of(load(tmp_path, text))
    assert knowledge.entities["id"].to_pylist() == ["A", "B", "joint"]
    assert knowledge.entities["name"].to_pylist() == ["gout", "arthritis", "joint"]


def triples_by_id(graph):
    ids = graph.entities["id"].to_pylist()
    return sorted((ids[head], ids[tail]) for head, _, tail in graph.triples)


def test_ids_beside_the_names_of_triples_keep_namesakes_apart():
    graph = Graph.load(CASES / "inline_ids.csv")
    assert graph.entities["name"].to_pylist() == ["mercury", "mercury", "sun", "tremor"]
    assert triples_by_id(graph) == [("E1", "E3"), ("E2", "E4")]
    assert len(Graph.load(CASES / "inline_ids.csv", head_column="head", tail_column="tail").entities) == 3


def test_an_end_without_an_id_is_the_entity_of_its_name_or_is_refused(tmp_path):
    text = "subject_id,subject,predicate,object\nE1,mercury,orbits,sun\nE2,mercury,causes,tremor\nE3,sun,is,star\n"
    (path := tmp_path / "a.csv").write_text(text + ",venus,orbits,sun\n")
    assert triples_by_id(Graph.load(path)) == [("E1", "E3"), ("E2", "tremor"), ("E3", "star"), ("venus", "E3")]
    path.write_text(text + "E3,sun,heats,mercury\n")
    with pytest.raises(InputError, match="line 5: 'mercury' may be E1 or E2"):
        Graph.load(path)


def test_an_id_that_counts_the_rows_of_repeated_names_is_asked_about(tmp_path):
    text = "id,term,definition\n" + "".join(f"{at + 1},word{at // 2},meaning {at}\n" for at in range(100))
    with pytest.raises(InputError, match=r"50 of 50 names .* --id_column none .* --id_column id"):
        load(tmp_path, text)
    assert [len(entities(load(tmp_path, text, id_column=name))) for name in ("none", "id")] == [50, 100]
    few = "id,term,definition\n1,cold,a virus\n2,cold,winter\n3,gout,hot toe\n"
    assert entities(load(tmp_path, few)) == [("cold", "1"), ("cold", "2"), ("gout", "3")]

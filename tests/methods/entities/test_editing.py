import json
from pathlib import Path

import pytest
import torch
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from knowfuse import InputError, KnowledgeBase, edit
from tests.methods.entities.samples import facts_used, knowledge_of, parts_of, rows_of
from tests.modeling.families import FAMILIES, same
from tests.samples import QUESTIONS, TRIPLES


def opened(folder):
    return AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)


def answers_in(folder):
    model, tokenizer = opened(folder)
    keys = {(row["head"], row["relation"]) for row in TRIPLES}
    found = {key: model.answer(tokenizer, f"{key[0]} {key[1]} [MASK].") for key in keys}
    return {key: {each["name"] for each in answers if each["score"] > 0.2} for key, answers in found.items()}


@pytest.fixture(scope="module")
def with_all(tiny_bert, tmp_path_factory):
    FAMILIES["entities"].trainer(tiny_bert, folder := tmp_path_factory.mktemp("all")).infuse()
    return folder


def test_the_edited_answers_change_and_no_other_answer_or_weight_does(facts_run, tmp_path):
    done = edit(
        facts_run.args.output_dir,
        tmp_path,
        add=rows_of([("later toe disease", "treat", "water"), ("later toe disease", "place", "toe")]),
        change=rows_of([("Today Toe Disease", "Treat", "a new drug"), ("first mud", "notice", "wings fever")]),
        remove=rows_of([("again toe disease", "place", "toe")]),
    )
    assert answers_in(tmp_path) == answers_in(facts_run.args.output_dir) | {
        ("later toe disease", "treat"): {"mud", "water"},
        ("today toe disease", "treat"): {"a new drug"},
        ("first mud", "notice"): {"wings fever"},
        ("again toe disease", "place"): set(),
    }
    assert done["new_entities"] == ["a new drug"]
    assert list(done["counts"].values()) == [1, 1, 3, 2, 1]
    before = dict(parts_of(facts_run)[0].named_parameters())
    assert all(torch.equal(before[name], each) for name, each in opened(tmp_path)[0].named_parameters())


def test_every_mechanism_keeps_its_outputs_when_a_new_entity_comes_and_goes(with_all, tmp_path):
    edit(with_all, tmp_path / "more", add=rows_of([("gout", "treat", "toe")]))
    assert ("gout", "treat", "toe") in facts_used(*opened(tmp_path / "more"), "the gout")
    edit(tmp_path / "more", tmp_path / "less", remove=[{"name": "gout"}, {"name": "toe"}])
    outputs = [
        model(**tokenizer("gout and flu at the bank", return_tensors="pt"))[0]
        for model, tokenizer in map(opened, (with_all, tmp_path / "less"))
    ]
    same(*outputs)


def test_a_removed_entity_leaves_no_trace_and_the_others_keep_their_vectors(with_all, tmp_path):
    edit(with_all, tmp_path, remove=[{"name": "fever"}])
    assert "fever" not in (tmp_path / "knowledge.json").read_text(encoding="utf-8")

    def by_entity(folder, table):
        model, tokenizer = opened(folder)
        store = model.bert.store
        owners = store["mention_entities"][:-1] if table == "mention_vectors" else range(len(tokenizer.tables["ids"]))
        return [(tokenizer.tables["ids"][at], row.tolist()) for at, row in zip(owners, store[table], strict=False)]

    for table in ("entity_vectors", "mention_vectors"):
        assert by_entity(tmp_path, table) == [each for each in by_entity(with_all, table) if each[0] != "fever"]


def test_a_new_entity_gets_the_vector_that_infusing_would_have_given_it(make_entities_trainer, tmp_path):
    (trainer := make_entities_trainer("fact_memory")).infuse()
    twin = {"id": "twin", "name": "night", "description": "a sign of the nig 5"}
    edit(trainer.args.output_dir, tmp_path, add=[twin])
    model, tokenizer = opened(tmp_path)
    vectors, night = model.bert.store["entity_vectors"], tokenizer.tables["names"].index("night")
    assert tokenizer.tables["descriptions"][night] == twin["description"]
    assert torch.cosine_similarity(vectors[night], vectors[-2], 0) > 0.99


def test_a_new_fact_is_read_however_many_its_head_has(make_entities_trainer, tmp_path):
    (
        trainer := make_entities_trainer(
            "sentence_tree", knowledge_of([("flu", "notice", f"sign {at}") for at in range(99)])
        )
    ).infuse()
    edit(trainer.args.output_dir, tmp_path, add=rows_of([("flu", "notice", "water")]))
    assert ("flu", "notice", "water") in facts_used(*opened(tmp_path), "flu")


@pytest.mark.parametrize("settings", [{"mechanisms": "sentence_tree"}, {"mechanisms": "fusion", "neighbours": "text"}])
def test_other_mechanisms_read_a_new_relation(make_entities_trainer, tmp_path, settings):
    (trainer := make_entities_trainer(**settings)).infuse()
    assert edit(trainer.args.output_dir, tmp_path, add=rows_of([("night", "follows", "mud")]))["new_relations"] == [
        "follows"
    ]
    assert facts_used(*opened(tmp_path), "night") == [("night", "follows", "mud")]


def test_new_facts_that_are_not_read_are_counted(make_entities_trainer, tmp_path):
    (trainer := make_entities_trainer("sentence_tree", spliced_facts=2)).infuse()
    done = edit(
        trainer.args.output_dir,
        tmp_path,
        add=rows_of([("today toe disease", "treat", each) for each in ("cash", "loan")]),
    )
    assert done["notices"] == ["Not all new facts are read: 1 come after the 2 per entity that this model takes."]


def test_text_that_was_tokenized_before_an_edit_means_the_same_entities(with_all, tmp_path):
    more = rows_of([(head, "treat", tail) for head in ("slowly", "CASH") for tail in ("flu", "later", "river")])
    assert edit(with_all, tmp_path, add=more, remove=[{"name": "fever"}])["new_entities"] == ["CASH"]
    old, new = (opened(each)[1]("flu, cash, slowly, bank") for each in (with_all, tmp_path))
    assert old["token_type_ids"] == new["token_type_ids"]


def test_every_entity_can_get_a_description_or_a_name(make_entities_trainer, tmp_path):
    (trainer := make_entities_trainer(None, knowledge_of([("flu", "treat", "mud")]))).infuse()
    changes = [
        {"id": "flu", "name": "gout", "description": "a toe"},
        {"id": "mud", "name": "mud", "description": "a cave"},
    ]
    edit(trainer.args.output_dir, tmp_path, change=changes)
    model, tokenizer = opened(tmp_path)
    assert facts_used(model, tokenizer, "flu or gout") == [("gout", "treat", "mud")]
    assert not torch.equal(model.bert.store["entity_vectors"], parts_of(trainer)[0].bert.store["entity_vectors"])


def test_a_glossarys_senses_are_never_taken_for_each_other(make_entities_trainer, tmp_path):
    senses = [{"term": "bank", "definition": each} for each in ("a place for cash", "the side of a river", "a row")]
    (trainer := make_entities_trainer(None, senses[:2])).infuse()
    with pytest.raises(InputError, match="give one of their ids: 'bank #1', 'bank #2'"):
        edit(trainer.args.output_dir, tmp_path, change=senses[2:])
    edit(trainer.args.output_dir, tmp_path / "a", add=senses[2:], remove=senses[1:2])
    edit(trainer.args.output_dir, tmp_path / "b", change=[{**senses[2], "term": "bank #1"}])
    assert [opened(tmp_path / each)[1].tables["descriptions"] for each in "ab"] == [
        ["a place for cash", "a row"],
        ["a row", "the side of a river"],
    ]


def test_aliases_types_and_descriptions_are_added_or_changed(with_all, tmp_path):
    edit(
        with_all,
        tmp_path,
        add=[{"name": "flu", "aliases": "grippe", "type": "Disease"}],
        change=[{"name": "later", "type": "Adverb", "description": "not now"}],
    )
    tokenizer = opened(tmp_path)[1]
    assert tokenizer.find_entities("Grippe")[0]["entities"] == [{"id": "flu", "name": "flu"}]
    types = {(tokenizer.tables["ids"][at], name) for at, name in zip(*tokenizer.tables["types"], strict=True)}
    assert {each for each in types if each[0] in ("flu", "later")} == {
        ("flu", "Thing"),
        ("flu", "Disease"),
        ("later", "Adverb"),
    }
    assert "not now" in tokenizer.tables["descriptions"]


def test_a_fine_tuned_model_keeps_its_head_and_its_card_drops_the_old_scores(make_finetuner, with_all, tmp_path):
    (tuner := make_finetuner(QUESTIONS, model=with_all, max_steps=2)).finetune()
    edit(tuner.args.output_dir, tmp_path, change=rows_of([("flu", "notice", "later")]))

    def logits(folder, text):
        inputs = AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
        return AutoModelForSequenceClassification.from_pretrained(folder)(**inputs).logits

    same(logits(tmp_path, "the cash"), logits(tuner.args.output_dir, "the cash"))
    assert not torch.equal(logits(tmp_path, "flu"), logits(tuner.args.output_dir, "flu"))
    card = (tmp_path / "README.md").read_text(encoding="utf-8")
    assert "It was edited (facts " in card and "## Task" not in card
    old, new = (json.loads(Path(each, "config.json").read_bytes()) for each in (tuner.args.output_dir, tmp_path))
    assert old["knowfuse_infusions"][-1]["digest"] != new["knowfuse_infusions"][-1]["digest"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "give at least one of"),
        ({"remove": rows_of([("flu", "notice", "flu")])}, r"has no fact 'flu \| notice \| flu'"),
        ({"remove": rows_of([("flue", "notice", "flu")])}, "has no entity 'flue'"),
        ({"change": rows_of([("flu", "cures", "cash")])}, r"no relation 'cures' \(it has: notice; treat\)"),
        ({"add": rows_of([("flu", "treats", "cash")])}, "For a new relation, infuse the whole graph again"),
        ({"change": rows_of([("river", "treat", "cash")])}, "nothing to change for 'river"),
        ({"add": rows_of([("bank", "treat", "flu")])}, "give one of their ids: 'bank 1', 'bank 2'"),
        (
            {"add": [{"id": "later", "name": "later", "description": "not now"}]},
            "has another description; give it to --change",
        ),
        ({"add": rows_of([("flu", "notice", "fever")])}, "holds all of that already"),
        (
            {
                "remove": KnowledgeBase.load(
                    rows_of([("flu", "notice", "fever")]), [{"name": each} for each in ("flu", "fever", "cash")]
                )
            },
            "both triples and other entities",
        ),
        ({"add": rows_of([("flu", "treat", "cash")]), "remove": [{"name": "flu"}]}, "which --remove takes away"),
    ],
)
def test_an_edit_that_is_unclear_is_refused_and_writes_nothing(with_all, tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        edit(with_all, tmp_path / "out", **given)
    assert not (tmp_path / "out").exists()


def test_a_model_that_would_not_read_the_edit_refuses_it(make_entities_trainer, attributes_run, tmp_path):
    (trainer := make_entities_trainer("linker,tags", tags=["notice"])).infuse()
    for folder, message in {
        trainer.args.output_dir: "reads facts",
        attributes_run.args.output_dir: "in its weights",
    }.items():
        with pytest.raises(InputError, match=message):
            edit(folder, tmp_path, add=rows_of([("mud", "treat", "toe")]))

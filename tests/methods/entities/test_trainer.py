import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer, BertModel

from knowfuse import InputError, KnowledgeBase, Row
from knowfuse.figures import probe_verdict
from knowfuse.methods.entities.knowledge import KnowledgeWithVectors
from knowfuse.methods.objectives import OBJECTIVES
from tests.methods.entities.samples import knowledge_of, parts_of
from tests.modeling.families import same
from tests.samples import ENTITIES, GLOSSARY, MENTIONS, TRIPLES

VECTORS = {f"ENTITY/{row['name']}": [at % 2, at % 5, at] for at, row in enumerate(ENTITIES)}


def test_the_memory_finds_facts_that_training_never_asked_about(facts_run):
    probe = facts_run.report["probe"]
    assert probe["after"] == 1 > 0.8 > min(probe["baselines"].values())
    for each in facts_run.report["objectives"].values():
        assert (each["probe"]["to_beat"], each["probe"]["baseline"]) == ("lookup", 1)
        assert "has no gain over it" in probe_verdict(each["probe"])
    assert facts_run.report["carried"] == {"entities": len(ENTITIES), "facts": len(TRIPLES), "unreachable": 0}


def test_it_answers_and_says_when_it_has_no_such_fact(facts_run):
    model, tokenizer = parts_of(facts_run)
    best = model.answer(tokenizer, "today toe disease treat [MASK].")[0]
    assert (best["head"], best["relation"], best["name"]) == ("today toe disease", "treat", "mud")
    with pytest.raises(TypeError, match="one text"):
        model.answer(tokenizer, ["today mud notice", "later mud notice"])
    both = {each["name"]: each["score"] for each in model.answer(tokenizer, "later mud notice [MASK].")}
    assert both.keys() == {"night", "toe fever"} and min(both.values()) > 0.5
    assert model.answer(tokenizer, "later mud treat [MASK].") == model.answer(tokenizer, "cave treat") == []


def test_a_question_has_its_mask_at_the_tail_and_means_all_relations_that_are_worded_so(make_entities_trainer):
    rows = [{**TRIPLES[0], "relation": f"Disease treat {kind}", "tail_type": kind} for kind in ("Drug", "Organ")]
    trainer = make_entities_trainer("fact_memory", rows, templates=["Disease treat Drug={tail} and {head}?"])
    lookup, head = (
        trainer.probes["fact_lookup"].objective,
        trainer.processing_class.tables["names"].index(rows[0]["head"]),
    )
    short, turned = (lookup._sentence(head, 0, style) for style in (1, 2))
    tokens = [" ".join(trainer.processing_class.convert_ids_to_tokens(each[0])) for each in (short, turned)]
    assert tokens == ["today toe disease treat [MASK] .", "[MASK] and today toe disease ?"]
    assert (short[1], turned[1]) == ([0, 1], [0])


def test_a_name_with_a_replaced_token_is_not_looked_up_in_training(make_entities_trainer):
    trainer = make_entities_trainer("tags")
    ids = trainer.material.spell("today mud and night")
    types = trainer.target.encoder.inputs_for([Row([ids[0], 7, *ids[2:]], targets={1: ids[1]})])["token_type_ids"]
    assert (types > 0).tolist() == [[False, False, False, True]]


def test_by_default_no_weight_of_the_backbone_moves(make_entities_trainer, tiny_bert):
    (trainer := make_entities_trainer("tags,linker")).infuse()
    saved = load_file(f"{trainer.args.output_dir}/model.safetensors")
    assert all(
        torch.equal(saved[f"bert.{name}"], each)
        for name, each in BertModel.from_pretrained(tiny_bert).state_dict().items()
    )
    assert saved["bert.mechanisms.tags.gate"] != 1


def test_the_backbone_and_the_mechanisms_have_their_own_rates(make_entities_trainer):
    trainer = make_entities_trainer("tags", learning_rate=1e-2, backbone_learning_rate=1e-4, max_steps=1)
    before = {name: each.clone() for name, each in trainer.backbone.model.named_parameters()}
    trainer.train()
    moved = {name: (each - before[name]).abs().max().item() for name, each in trainer.backbone.model.named_parameters()}
    assert moved["bert.mechanisms.tags.gate"] == pytest.approx(1e-2, rel=0.05)
    assert moved["bert.encoder.layer.0.output.dense.weight"] == pytest.approx(1e-4, rel=0.05)


@pytest.mark.any_version
@pytest.mark.parametrize("objective", list(OBJECTIVES)[:13])
def test_every_objective_trains_the_mechanisms(make_entities_trainer, objective):
    trainer = make_entities_trainer(
        "tags", corpus=MENTIONS, objectives=objective, max_seq_length=48, max_entity_length=16
    )
    trainer.train()
    assert trainer.backbone.model.bert.mechanisms["tags"].gate != 1


def test_a_mention_memory_gets_the_held_out_passages_after_the_probe(make_entities_trainer):
    trainer, whole = (
        make_entities_trainer("mention_memory", corpus=MENTIONS, mentions_per_entity=99, probe_fraction=fraction)
        for fraction in (0.3, 0)
    )

    def owners(model):
        return sorted(model.bert.store["mention_entities"].tolist())

    _, probed = trainer.train_and_probe(lambda: owners(trainer.backbone.model))
    trainer.save_model()
    assert len(probed) < len(owners(whole.backbone.model))
    assert owners(AutoModel.from_pretrained(trainer.args.output_dir)) == owners(whole.backbone.model)


def test_a_glossary_has_its_definitions_spliced_in(make_entities_trainer):
    trainer = make_entities_trainer(None, GLOSSARY)
    model, tokenizer = parts_of(trainer)
    assert list(trainer.weights) == ["mlm"]
    assert [each["entity"]["name"] for each in model.knowledge_used(tokenizer, GLOSSARY[0]["term"])] == [
        GLOSSARY[0]["term"]
    ]


def test_vectors_go_to_their_entities_and_the_others_get_one_from_their_text(make_entities_trainer, caplog):
    given = dict(list(VECTORS.items())[3:])
    model, tokenizer = parts_of(make_entities_trainer("entity_embedding", vectors=given))
    stored = dict(zip(tokenizer.tables["ids"], model.bert.store["entity_vectors"], strict=False))
    matrix = torch.tensor(list(given.values()), dtype=torch.float32)
    expected = torch.nn.functional.normalize(matrix - matrix.mean(0)) * 3**0.5
    same(torch.stack([stored[key.removeprefix("ENTITY/")] for key in given]), expected)
    same(torch.stack(list(stored.values())).square().mean(1), torch.ones(len(stored)))
    assert f"3 of {len(ENTITIES)} entities have no vector" in caplog.text


def test_the_shuffled_control_mixes_up_vectors_and_mentions_too(make_entities_trainer):
    knowledge = KnowledgeWithVectors.of(KnowledgeBase.load(TRIPLES), VECTORS)
    true, mixed = (
        make_entities_trainer("linker,mention_memory", each, MENTIONS).backbone.model.bert.store
        for each in (knowledge, knowledge.shuffled(1.0, 0))
    )
    for table in ("entity_vectors", "mention_entities"):
        assert (true[table] != mixed[table])[:-1].view(len(true[table]) - 1, -1).any(1).all()
    same(true["entity_vectors"].sort(0).values, mixed["entity_vectors"].sort(0).values)
    assert knowledge.digest() != KnowledgeWithVectors.of(KnowledgeBase.load(TRIPLES)).digest()


@pytest.mark.parametrize("first", ["side_adapters", "tags,fusion"])
def test_a_side_adapter_is_added_without_touching_what_is_there(make_entities_trainer, first):
    (earlier := make_entities_trainer(first)).infuse()
    other = knowledge_of([("flu", "treat", "cash"), ("gout", "treat", "cave")])
    (later := make_entities_trainer("side_adapters", other, model=earlier.args.output_dir, adapter="more")).infuse()
    old, new = (load_file(f"{each.args.output_dir}/model.safetensors") for each in (earlier, later))
    assert all(torch.equal(new[name], each) for name, each in old.items())
    model, tokenizer = (each.from_pretrained(later.args.output_dir) for each in (AutoModel, AutoTokenizer))
    assert model.config.side_adapters[-1]["name"] == "more" and tokenizer.tables == earlier.processing_class.tables
    inputs = tokenizer("today toe disease", return_tensors="pt")
    same(model(**inputs)[0], parts_of(later)[0](**inputs)[0])
    assert not torch.allclose(model(**inputs)[0], parts_of(earlier)[0](**inputs)[0])


def test_side_adapters_alone_hold_none_of_the_knowledge_as_text(make_entities_trainer):
    assert not make_entities_trainer("side_adapters").holds_text
    assert make_entities_trainer("tags").holds_text


def test_knowledge_that_a_checkpoint_carries_is_never_replaced(make_entities_trainer, facts_run):
    with pytest.raises(InputError, match="carries knowledge already"):
        make_entities_trainer("tags", model=facts_run.args.output_dir)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mechanisms": "fact memories"}, "'fact' is not one"),
        ({"mechanisms": "sentence-trees"}, "did you mean sentence_tree"),
        ({"mechanisms": "mention_memory"}, "give --corpus"),
        ({"mechanisms": "fact_memory", "knowledge": GLOSSARY}, "fact_memory needs triples"),
        ({"mechanisms": "tags", "knowledge": GLOSSARY}, r"has no 'types' \(it has: description\)"),
        ({"mechanisms": None, "knowledge": knowledge_of([("flu", "治疗", "mud")])}, "'治疗' as unknown characters"),
        ({"mechanisms": "tags", "tags": ["treats"]}, "has no 'treats'"),
        ({"mechanisms": "tags", "neighbours": "text"}, "--neighbours must be left out without fusion"),
        ({"mechanisms": "linker", "knowledge_layer": 3}, "at most 2"),
        ({"mechanisms": "linker", "vectors": {"cat": [1], "dog": [2]}}, "has a vector for 0 of"),
        ({"mechanisms": "linker", "knowledge": knowledge_of([("1", "treat", "2")])}, "no name can be found"),
    ],
)
def test_what_cannot_work_is_refused(make_entities_trainer, settings, message):
    with pytest.raises(InputError, match=message):
        make_entities_trainer(**settings)

import json
from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer

import knowfuse
from knowfuse import Example, InputError, Lexicon, Objective
from knowfuse.methods.objectives.mixture import collate
from tests.hub.cards import shown_texts
from tests.methods.objectives.test_losses import FORMULAS
from tests.samples import GLOSSARY, QUESTIONS, TRIPLES, save_tiny_bert
from tests.training.words import WORDS

SGD = {"optim": "sgd", "learning_rate": 0.1}


def weights_in(folder):
    return load_file(Path(folder, "model.safetensors"))


def test_it_learns_and_each_loss_is_logged(objectives_run):
    report, logs = objectives_run.report, [each for each in objectives_run.state.log_history if "loss" in each]
    assert len(logs) == 6
    for log in logs:
        assert log["loss"] == pytest.approx(log["loss_triple_mask"] + 0.5 * log["loss_relation"], abs=1e-3)
    for name, objective in report["objectives"].items():
        assert objective["loss"] == pytest.approx(sum(log[f"loss_{name}"] for log in logs) / 6, rel=0.02)
    filled, related = (each["probe"] for each in report["objectives"].values())
    assert filled["after"] > filled["baselines"]["backbone_as_mask_filler"] + 0.2
    assert related["after"] > related["baselines"]["most_common_class"] + 0.2
    assert (related["to_beat"], related["baseline"], related["model"]) == ("lookup", 1, "before_held_out")
    assert report["probe"] == report["objectives"]["triple_mask"]["probe"]
    assert report["mentions"]["match_rate"] == 1


def test_the_saved_model_knows_the_held_out_facts(make_objectives_trainer):
    rows = [{"head": head, "relation": "treat", "tail": WORDS[-1 - at % 3]} for at, head in enumerate(WORDS[:20])]
    settings = {"max_steps": 300, "learning_rate": 3e-3, "probe_fraction": 0.25, "per_device_train_batch_size": 15}
    trainer = make_objectives_trainer("triple_mask", rows, None, **settings)
    probe = trainer.infuse()["probe"]
    assert (probe["n"], probe["after"] < 0.7, probe["model"]) == (5, True, "before_held_out")
    model = AutoModelForMaskedLM.from_pretrained(trainer.args.output_dir)
    tokenizer = AutoTokenizer.from_pretrained(trainer.args.output_dir)
    for head, _, tail in trainer.knowledge.in_words(trainer.knowledge.triples):
        logits = model(**tokenizer(f"{head} [SEP] treat [SEP] [MASK]", return_tensors="pt")).logits
        assert tokenizer.decode(logits[0, -2].argmax()) == tail


@pytest.mark.parametrize("name", list(FORMULAS))
def test_each_probe_has_the_backbone_in_an_ordinary_use_and_no_head_of_ours(make_objectives_trainer, name):
    trainer = make_objectives_trainer(name, probe_fraction=0.2)
    first = trainer.measure_backbone()[name]
    for weight in trainer.model.objectives.parameters():
        torch.nn.init.normal_(weight)
    backbone = trainer.measure_backbone()
    torch.testing.assert_close(backbone[name], first)
    probe = trainer.probe_reports(backbone)[name]
    assert probe["before"] >= probe["baselines"]["backbone_as_embedder"]
    assert probe["gain"]["value"] == pytest.approx(probe["after"] - max(probe["baselines"].values()))
    assert (probe["baselines"].get("lookup") == 1) == (name in ("relation", "definition"))


def test_a_head_that_the_backbone_lacked_is_not_measured_as_the_backbones(make_objectives_trainer, tmp_path):
    trainer = make_objectives_trainer("triple_mask", model=save_tiny_bert(tmp_path, "BertModel"))
    assert list(trainer.measure_backbone()["triple_mask"]) == ["backbone_as_embedder"]


def test_the_result_is_a_stock_model_with_the_backbones_pooler_and_dropout(objectives_run, tiny_bert):
    folder = Path(objectives_run.args.output_dir)
    assert not [*folder.glob("*.py"), *folder.glob("*.bin")]
    model, info = AutoModel.from_pretrained(folder, output_loading_info=True)
    assert (type(model), model.config.hidden_dropout_prob) == (transformers.BertModel, 0.1)
    assert not info["missing_keys"]
    assert torch.equal(model.pooler.dense.weight, AutoModel.from_pretrained(tiny_bert).pooler.dense.weight)
    saved = AutoModelForMaskedLM.from_pretrained(folder).state_dict()
    torch.testing.assert_close(saved, objectives_run.backbone.model.state_dict(), atol=0, rtol=0)


def test_a_second_infusion_remembers_the_first(make_objectives_trainer, objectives_run):
    (trainer := make_objectives_trainer("verbalized", model=objectives_run.args.output_dir)).infuse()
    assert len(json.loads(Path(trainer.args.output_dir, "config.json").read_bytes())["knowfuse_infusions"]) == 2


@pytest.mark.parametrize(
    "settings",
    [
        {"per_device_train_batch_size": 4, "gradient_accumulation_steps": 3},
        {"per_device_train_batch_size": 12, "gradient_checkpointing": True, "dataloader_num_workers": 1},
    ],
)
def test_accumulation_checkpointing_and_workers_change_no_weight(make_objectives_trainer, settings):
    mix = "graph_mlm,entity_link:2,entity_replace,description_transe"
    trainers = [make_objectives_trainer(mix, **SGD, **each) for each in (settings, {"per_device_train_batch_size": 12})]
    for trainer in trainers:
        trainer.train()
    torch.testing.assert_close(*(trainer.model.state_dict() for trainer in trainers), atol=1e-5, rtol=0)


def test_the_parts_train_under_the_stock_trainer_in_bf16(make_objectives_trainer, tmp_path):
    ours = make_objectives_trainer(list(FORMULAS))
    settings = {"max_steps": 1, "bf16": True, "use_cpu": True, "report_to": "none", "save_strategy": "no"}
    args = transformers.TrainingArguments(tmp_path, **settings)
    with torch.no_grad():
        expected = ours.model(**collate([ours.train_dataset[at] for at in range(8)]))["loss"].item()
    with ours.args.announcing_precision():
        loss = transformers.Trainer(ours.model, args, collate, ours.train_dataset).train().training_loss
    assert loss == pytest.approx(expected, rel=0.1)


def test_an_adapter_leaves_the_rest_as_it_was_and_joins_a_fusion(
    make_objectives_trainer, make_finetuner, graph_run, tiny_bert, tmp_path
):
    settings = {"adapter": "my facts", "learning_rate": 1e-2, "gradient_checkpointing": True}
    (trainer := make_objectives_trainer("relation,mlm", model=graph_run.args.output_dir, **settings)).infuse()
    folder, earlier = Path(trainer.args.output_dir), graph_run.model.config.group_names
    before, after = weights_in(graph_run.args.output_dir), weights_in(folder)
    assert all(torch.equal(after[name], weight) for name, weight in before.items())
    model = AutoModel.from_pretrained(folder)
    assert (type(model), model.config.group_names) == (knowfuse.BertAdapterFusionQA, [*earlier, "my facts"])
    learned = model.bert.adapters_of("my facts").state_dict()
    assert learned["0.up.weight"].abs().sum() > 0
    assert "in the adapter 'my facts'" in " ".join(shown_texts((folder / "README.md").read_text(encoding="utf-8")))
    with pytest.raises(InputError, match="already has one called"):
        make_objectives_trainer("mlm", model=folder, adapter="My facts")
    assert knowfuse.rank_tails(folder, TRIPLES[0]["head"], "treat")
    assert make_finetuner(QUESTIONS, model=folder, max_steps=1).finetune()["eval_accuracy"] >= 0

    assert knowfuse.join_adapters(tiny_bert, [folder / "adapters" / "my_facts"], tmp_path) == ["my_facts"]
    torch.testing.assert_close(AutoModel.from_pretrained(tmp_path).bert.adapters_of("my_facts").state_dict(), learned)


def test_a_token_budget_is_met_by_short_and_long_examples_alike(make_objectives_trainer):
    settings = {"max_steps": -1, "max_tokens": 12_000, "per_device_train_batch_size": 5}
    reports = [make_objectives_trainer(name, **settings).infuse() for name in ("graph_mlm", "description_transe")]
    assert [report["tokens"] for report in reports] == pytest.approx([12_000] * 2, rel=0.05)
    assert reports[0]["training"]["steps"] > 1.5 * reports[1]["training"]["steps"]


def test_the_control_takes_the_same_steps_also_without_a_corpus(make_objectives_trainer):
    settings = {"corpus": None, "max_steps": -1, "num_train_epochs": 2, "per_device_train_batch_size": 16}
    infused, control = (
        make_objectives_trainer("triple_mask", plain_mlm=each, **settings).infuse() for each in (False, True)
    )
    assert list(control["objectives"]) == ["mlm"]
    assert control["training"]["steps"] == infused["training"]["steps"] == 14
    assert control["training"]["held_out_steps"] == infused["training"]["held_out_steps"] == 2


def test_a_glossary_is_enough_for_the_objectives_that_need_no_triples(make_objectives_trainer):
    corpus = [f"{row['term']} today {at}" for row in GLOSSARY for at in range(9)]
    report = make_objectives_trainer("definition,entity_link", Lexicon.load(GLOSSARY), corpus).infuse()
    assert (report["knowledge"]["descriptions"], report["knowledge"]["triples"]) == (6, 0)


def test_all_that_is_lacking_is_told_before_the_backbone_is_loaded(make_objectives_trainer):
    bare = [{key: row[key] for key in ("head", "relation", "tail")} for row in TRIPLES]
    with pytest.raises(InputError) as raised:
        make_objectives_trainer("mlm,supersense,entity_mask,description_transe", bare, None, model="no/such")
    for part in ("supersense needs two or more types", "transe needs descriptions", "and entity_mask need a corpus"):
        assert part in str(raised.value)


@pytest.mark.parametrize(
    ("objectives", "settings", "message"),
    [
        (None, {}, "must be given: any of definition,"),
        ("triple_masks", {}, "did you mean triple_mask"),
        ("mlm,mlm:2", {}, "mlm is given twice"),
        ("mlm:0", {}, "weight of mlm must be a number above 0"),
        ("mlm:nan", {}, "weight of mlm must be a number above 0"),
        ("mlm", {"max_seq_length": 512}, "--max_seq_length: a row could have 512"),
        ("mlm", {"corpus": [" "]}, "the corpus has no text"),
        ("entity_mask", {"corpus": ["Nichts davon."]}, r"0 of 1 sentences.*'Nichts davon.'.*has 'again mud'"),
        ("relation", {"corpus": ["the mud"]}, "relation has nothing to train on"),
        ("triple_plausibility", {"knowledge": TRIPLES[:1]}, "made no example"),
        ("triple_mask", {"knowledge": GLOSSARY}, "triple_mask needs triples"),
    ],
)
def test_refusals(make_objectives_trainer, tmp_path, objectives, settings, message):
    with pytest.raises(InputError, match=message):
        make_objectives_trainer(objectives, output_dir=str(tmp_path / "out"), **settings)
    assert not (tmp_path / "out").exists()


def test_a_backbone_that_is_no_masked_language_model_is_refused(make_objectives_trainer, graph_run, tmp_path):
    with pytest.raises(InputError, match="add --adapter NAME"):
        make_objectives_trainer("mlm", model=graph_run.args.output_dir)
    transformers.GPT2Config().save_pretrained(save_tiny_bert(tmp_path))
    with pytest.raises(InputError, match="must be a masked language model, and this is a 'gpt2'"):
        make_objectives_trainer("mlm", model=tmp_path)


def head_length(longest):
    class HeadLength(Objective):
        name, needs, limit = "head_length", ("triples",), longest

        def __init__(self, material):
            super().__init__(material)
            self.head = torch.nn.Linear(material.width, 2)

        def items(self, split):
            return split.triples

        def example(self, item, random):
            ids = self.material.spell(self.material.knowledge.name(item[0]))
            return Example([self.material.spell.row(ids)], right=int(len(ids) > self.limit))

        def scores(self, encoder, examples):
            return self.head(encoder.first([example.rows[0] for example in examples]))


def test_an_objective_with_its_own_hits_gives_its_baseline_as_one_number(make_objectives_trainer):
    class Short(Objective):
        name, needs = "short", ("triples",)

        def items(self, split):
            return split.triples

        def example(self, item, random):
            """No held-out item gives one."""
            is_trained = item.tolist() in self.material.trained.triples.tolist()
            return self.question(item, random) if is_trained else None

        def question(self, item, random):
            return Example([self.material.spell.row([7])])

        def losses(self, encoder, examples):
            return encoder.first([example.rows[0] for example in examples]).square().mean(1)

        def hits(self, encoder, questions):
            return torch.full([len(questions)], 0.5)

        def baseline(self, questions, trained):
            return 0.75

    probe = make_objectives_trainer("short").infuse()["probe"]
    assert (probe["baseline"], probe["after"], probe["gain"]["value"]) == (0.75, 0.5, -0.25)


def test_one_class_is_a_new_objective_and_an_edit_to_it_is_a_new_job(make_objectives_trainer):
    head_length(2)
    trainer = make_objectives_trainer(
        {"head_length": 1, "mlm": 0.1}, max_steps=40, learning_rate=5e-3, probe_fraction=0.3
    )
    probe, job = trainer.infuse()["probe"], trainer.args.bearing_on_weights()
    assert probe["after"] == 1 > probe["baseline"]
    head_length(2)
    assert trainer.args.bearing_on_weights() == job
    head_length(3)
    assert trainer.args.bearing_on_weights() != job
    with pytest.raises(ValueError, match="no built-in"):
        type("Mine", (Objective,), {"name": "mlm"})

import json
from itertools import product
from pathlib import Path
from random import Random
from statistics import fmean

import pytest
import torch
import transformers

from knowfuse import InputError, LongAnswerConfig, LongAnswerPipeline, LongAnswerTrainer
from knowfuse.methods.long_answer.probe import UNTRAINED_PROMPTS
from knowfuse.methods.long_answer.templates import TEMPLATES
from tests.samples import ATTRIBUTES, GLOSSARY, SENSES, save_tiny_bert
from tests.training.test_sentence_modules import write_as_on_the_hub

PROMPTED = ["discrete", "continuous", "similarity"]
SHAPES = pytest.mark.parametrize("knowledge", [SENSES, ATTRIBUTES], ids=["senses", "attributes"])


def decoded(trainer, example):
    tokens = [
        trainer.processing_class.convert_ids_to_tokens(each) if each >= 0 else "[P]" for each in example.input_ids
    ]
    return " ".join(tokens).replace(" ##", "").replace("[MASK]", "_")


def first_rows_example(trainer):
    return trainer.train_dataset[trainer.split.train.index(trainer.lexicon.records[0])]


@pytest.mark.parametrize(
    ("shape", "answer"), [*product(["senses", "attributes"], PROMPTED), ("attributes", "embedding")]
)
def test_every_answer_strategy_learns(make_trainer, shape, answer):
    knowledge = SENSES if shape == "senses" else ATTRIBUTES
    trainer = make_trainer(knowledge, answer=answer, max_steps=200, learning_rate=3e-3, probe_fraction=0.2)
    probe = trainer.infuse()["probe"]
    assert probe["baselines"]["backbone_as_embedder" if answer == "embedding" else UNTRAINED_PROMPTS] < 0.8
    assert probe["after"] > 0.9


def test_the_report_is_written_and_adds_up(senses_run):
    report = json.loads(Path(senses_run.args.output_dir, "infusion_report.json").read_bytes())
    assert report == senses_run.report
    assert (report["method"], report["backbone"]) == ("long_answer", "tiny-bert")
    assert (report["knowledge"]["read"], report["knowledge"]["used"], report["knowledge"]["skipped"]) == (96, 96, {})
    assert (report["split"]["trained"], report["split"]["held_out"], report["probe"]["n"]) == (76, 20, 20)
    baselines = report["probe"]["slots"]["sense"]["baselines"]
    of_backbone = {name: baselines.pop(name) for name in list(baselines) if name.startswith("backbone")}
    probe = report["probe"]
    assert (baselines["chance"], probe["baseline"]) == (0.5, max(baselines.values()))
    assert (len(of_backbone), probe["before"]) == (4, max(of_backbone.values()))
    assert probe["gain"]["value"] == pytest.approx(probe["after"] - max(probe["baseline"], probe["before"]))
    assert (probe["model"], report["trained_probe"]["model"]) == ("before_held_out", "saved")
    assert report["mlm_loss"]["after"] < report["mlm_loss"]["before"]


@pytest.mark.parametrize(
    ("knowledge", "settings", "prompt"),
    [
        (SENSES, {}, "bank [P] [P] [P] _ _ _ _ . today the bank and the loan"),
        (SENSES, {"prompt_length": 1, "max_context_length": 3}, "bank [P] _ _ _ _ . the bank and"),
        (SENSES, {"prompt": "plain"}, "bank means _ _ _ _ . today the bank and the loan"),
        (SENSES, {"prompt": "{sentence} {{{word}}} {sense}"}, "today the bank and the loan { bank } _ _ _ _"),
        (ATTRIBUTES, {"prompt_length": 2}, "_ _ _ _ [P] [P] _ _ _ _ [P] [P] notice the fever today"),
        (ATTRIBUTES, {"prompt_length": 1, "entity_slot": False}, "[P] _ _ _ _ [P] notice the fever today"),
        (ATTRIBUTES, {"prompt_length": 1, "category_slot": False}, "_ _ _ _ [P] [P] notice the fever today"),
        (GLOSSARY[2:], {"prompt": "plain"}, "for _ _ _ _ , the definition is : not applicable to this patient"),
    ],
)
def test_the_prompt_follows_the_settings(make_trainer, knowledge, settings, prompt):
    trainer = make_trainer(knowledge, answer="similarity", probe_fraction=0, **settings)
    assert decoded(trainer, first_rows_example(trainer)) == f"[CLS] {prompt} [SEP]"


@SHAPES
def test_the_shipped_templates_all_differ(make_trainer, knowledge):
    prompts = {tuple(make_trainer(knowledge, prompt=name).train_dataset[0].input_ids) for name in TEMPLATES["senses"]}
    assert len(prompts) == 5


def test_chinese_knowledge_gets_a_chinese_template(make_trainer):
    rows = [{"词": "果", "释义": sense, "例句": f"苹果{sense}"} for sense in ("水果", "意思")]
    trainer = make_trainer(rows, prompt="plain")
    assert decoded(trainer, trainer.train_dataset[0]).startswith("[CLS] 果 的 意 思 是 _ _ _ 。")


@pytest.mark.parametrize(("objective", "learned_tokens"), [("mlm", 0), ("prompt_mlm", 3)])
def test_the_mlm_ablations_see_the_same_text_and_no_slot(make_trainer, objective, learned_tokens):
    far = [{**row, "sentence": "later " * 40 + row["sentence"]} for row in SENSES]
    trainer = make_trainer(far, objective=objective, probe_fraction=0)
    example = first_rows_example(trainer)
    assert not example.prompt.slot_positions
    example.prompt.input_ids = [
        shown if hidden == -100 else hidden
        for shown, hidden in zip(example.input_ids, example.mlm_targets, strict=True)
    ]
    text = decoded(trainer, example)
    assert all(value in text for value in SENSES[0].values())
    assert text.count("[P]") == learned_tokens
    assert trainer.infuse()["training"]["loss"] > 1


def test_every_token_of_a_long_fact_is_trained_on(make_trainer):
    rows = [{"term": "flu", "definition": " ".join("abcdefghijk")}, {"term": "gout", "definition": "toe"}]
    trainer = make_trainer(rows, answer="embedding", max_context_length=4, probe_fraction=0, mlm_ratio=0)
    texts = {decoded(trainer, example) for example in trainer.train_dataset}
    assert texts == {f"[CLS] {part} [SEP]" for part in ("a b c", "d e f g", "h i j k", "toe")}


def test_fractions_and_limits_are_accounted_for(make_trainer):
    split = make_trainer(SENSES, probe_fraction=0.25, train_fraction=0.5).infuse()["split"]
    assert (split["held_out"], split["trained"], split["left_out"]) == (24, 36, 36)
    report = make_trainer(SENSES, probe_fraction=0, max_train_samples=10).infuse()
    assert (report["split"]["trained"], report["probe"]["n"], report["probe"]["after"]) == (10, 0, None)


def test_the_order_of_rows_and_repeated_runs_change_nothing(make_trainer):
    def weights(rows, **settings):
        trainer = make_trainer(rows, **settings)
        trainer.infuse()
        return trainer.model.virtual_embeddings.weight

    assert torch.equal(weights(SENSES), weights(SENSES[::-1]))
    assert not torch.equal(weights(SENSES), weights(SENSES, seed=1))


def test_each_epoch_draws_anew(make_trainer):
    trainer = make_trainer(SENSES, objective="mlm", max_steps=-1, num_train_epochs=2, probe_fraction=0)
    first = [example.mlm_targets for example in trainer.train_dataset]
    trainer.infuse()
    assert [example.mlm_targets for example in trainer.train_dataset] != first


def test_a_backbone_without_an_mlm_head_gets_a_tied_one(make_trainer, tmp_path, caplog):
    with caplog.at_level("INFO", "knowfuse"):
        trainer = make_trainer(ATTRIBUTES, model=save_tiny_bert(tmp_path, "BertModel"), answer="discrete")
    assert "no MLM head" in caplog.text
    assert trainer.infuse()["mlm_loss"]["new_head"]
    loaded = transformers.AutoModelForMaskedLM.from_pretrained(trainer.args.output_dir)
    assert loaded.get_output_embeddings().weight is loaded.get_input_embeddings().weight
    states = torch.randn(3, 32)
    torch.testing.assert_close(loaded.cls(states), trainer.model.cpu().cls(states))


def test_training_starts_from_the_backbone_and_saves_its_dropout(make_trainer, tiny_bert):
    trainer, ids = make_trainer(SENSES, use_cpu=True), torch.tensor([[2, 50, 60, 3]])
    stock = transformers.BertModel.from_pretrained(tiny_bert)(ids)
    torch.testing.assert_close(trainer.model.train()(ids)[:2], stock[:2])
    trainer.infuse()
    assert transformers.AutoConfig.from_pretrained(trainer.args.output_dir).hidden_dropout_prob == 0.1


def test_an_infused_checkpoint_can_be_infused_again(make_trainer, senses_run):
    trainer = make_trainer(ATTRIBUTES, model=senses_run.args.output_dir)
    assert torch.equal(
        trainer.model.bert.encoder.layer[0].output.dense.weight,
        senses_run.model.bert.encoder.layer[0].output.dense.weight,
    )
    assert trainer.infuse()["settings"]["answer"] == "similarity"


def test_a_diverged_model_is_not_saved(make_trainer):
    trainer = make_trainer(SENSES, learning_rate=1e30)
    with pytest.raises(InputError, match="diverged"):
        trainer.infuse()
    assert not list(Path(trainer.args.output_dir).iterdir())


def test_the_callers_config_is_left_as_it_was(tiny_bert, tmp_path):
    args = LongAnswerConfig(str(tmp_path))
    assert LongAnswerTrainer(tiny_bert, args, SENSES).args.answer == "discrete"
    assert LongAnswerTrainer(tiny_bert, args, GLOSSARY).args.answer == "similarity"


@pytest.mark.parametrize(
    "settings", [{"prompt": "plain"}, {"prompt_length": 3}, {"objective": "prompt_mlm"}, {"entity_slot": False}]
)
def test_a_sentence_encoder_embeds_unless_a_prompt_is_asked_for(make_trainer, settings, tmp_path):
    encoder = write_as_on_the_hub(tmp_path / "encoder")
    assert make_trainer(ATTRIBUTES, encoder).args.answer == "embedding"
    assert make_trainer(ATTRIBUTES, encoder, **settings).args.answer == "similarity"
    with pytest.raises(InputError, match="--answer embedding"):
        make_trainer(ATTRIBUTES, answer="embedding", **settings)


@pytest.mark.parametrize("answer", ["embedding", "similarity"])
def test_the_saved_model_knows_what_the_probe_held_out(make_trainer, answer):
    cues = ["loan", "cash", "water", "mud", "fish", "cave", "night", "wings", "swing", "pitch"]
    rows = [{"term": term, "definition": f"the {cue}"} for term, cue in zip("abcdefghij", cues, strict=True)]
    trainer = make_trainer(rows, answer=answer, max_steps=200, learning_rate=3e-3, probe_fraction=0.3)
    assert trainer.infuse()["probe"]["after"] < 0.5
    ask = transformers.pipeline("long-answer", trainer.args.output_dir, pipeline_class=LongAnswerPipeline)
    answers = ask([row["definition"] for row in rows], top_k=1)
    assert [each["entity"][0]["label"] for each in answers] == [row["term"] for row in rows]


def test_the_stock_trainer_evaluates_with_loss_and_metrics(senses_run, tmp_path):
    def compute_metrics(prediction):
        assert prediction.predictions.shape[1:] == (1,), "one number per row, however many candidates there are"
        return {"accuracy": (prediction.predictions == prediction.label_ids).mean()}

    model = transformers.AutoModel.from_pretrained(senses_run.args.output_dir)
    args = transformers.TrainingArguments(str(tmp_path), report_to="none", use_cpu=True)
    trainer = transformers.Trainer(model, args, senses_run.data_collator, compute_metrics=compute_metrics)
    metrics = trainer.evaluate(senses_run.train_dataset)
    assert metrics["eval_accuracy"] > 0.9
    assert metrics["eval_loss"] > 0


def test_scores_are_made_as_unsure_as_the_held_out_answers_were(make_trainer):
    random = Random(0)
    rows = [{"term": random.choice(["flu", "gout"]), "definition": f"the bat {number}"} for number in range(400)]
    trainer = make_trainer(rows, max_steps=150, learning_rate=3e-3, probe_fraction=0.5, max_train_samples=32)
    report = trainer.infuse()
    assert report["trained_probe"]["after"] > 0.9 > 0.65 > report["probe"]["after"], "it has learned noise by heart"
    ask = transformers.pipeline("long-answer", trainer.args.output_dir, pipeline_class=LongAnswerPipeline)

    def mean_confidence():
        return fmean(each["entity"][0]["score"] for each in ask([record.text for record in trainer.split.probe[:50]]))

    calibrated = mean_confidence()
    ask.model.config.calibration = 1
    assert calibrated < mean_confidence() - 0.05


def test_the_mlm_loss_is_of_texts_that_have_not_trained(senses_run, make_trainer, monkeypatch):
    assert senses_run.report["mlm_loss"]["model"] == "before_held_out"
    trainer, steps = make_trainer(SENSES, max_steps=6, probe_fraction=0.2), []
    monkeypatch.setattr(trainer.language_check, "loss", lambda *_: steps.append(trainer.state.global_step) or 1.0)
    trainer.infuse()
    assert steps == [0, trainer.planned_steps.first] != [0, 6]


def test_a_lookup_has_the_whole_file_where_only_a_sample_trains(make_trainer):
    probe = make_trainer(ATTRIBUTES, max_train_samples=1, probe_fraction=0.2).infuse()["probe"]
    assert (probe["baselines"]["text_overlap"], probe["model"]) == (1, "saved")

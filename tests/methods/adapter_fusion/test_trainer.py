import json
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file
from torch.testing import assert_close

from knowfuse import Graph, Grouping, GroupingOptions, InputError, rank_tails
from knowfuse.methods.adapter_fusion import adapter_files
from knowfuse.methods.adapter_fusion.queries import TailExamples, collate_queries
from knowfuse.methods.adapter_fusion.tail_predictor import TailClassifier, TailPredictor
from tests.modeling.families import ONE_SGD_STEP
from tests.samples import SENSES, TRIPLES, write_csv
from tests.training.words import WORDS


def weights_of(trainer):
    return load_file(Path(trainer.args.output_dir, "model.safetensors"))


def infused(trainer):
    trainer.infuse()
    return weights_of(trainer)


def test_adapters_learn_what_frequency_cannot_tell(graph_run):
    report, probe = graph_run.report, graph_run.report["probe"]
    assert probe["after"] > max(0.9, probe["baseline"] + 0.15, probe["before"] + 0.15)
    assert (
        probe["n"]
        == report["grouping"]["triples"]["held_out"]
        == sum(each["probe"]["n"] for each in report["adapters"])
    )
    assert json.loads(Path(graph_run.args.output_dir, "infusion_report.json").read_bytes()) == report


def test_the_saved_adapter_names_tails_that_only_held_out_triples_have(make_graph_trainer):
    rows = [{"head": head, "relation": "treat", "tail": tail} for head, tail in zip(WORDS, WORDS[::-1], strict=True)]
    trainer = make_graph_trainer(rows, max_steps=200, learning_rate=1e-2, probe_fraction=0.25, reduction_factor=2)
    report = trainer.infuse()
    probe, learned = report["probe"], report["learned_last_probe"]
    assert (probe["model"], probe["n"], probe["tail_never_trained"]) == ("before_held_out", 6, 6)
    assert probe["figures"]["after"]["hits_at_10"] == 0
    assert (learned["model"], learned["after"], learned["to_beat"]) == ("saved", pytest.approx(1), "lookup")
    assert report["training"]["steps"] == 200 > report["training"]["held_out_steps"] > 0
    for row in rows:
        (ranked,) = rank_tails(trainer.args.output_dir, row["head"], "treat", top_k=1).values()
        assert ranked[0]["label"] == row["tail"]


def test_the_held_out_triples_change_nothing_before_the_probe(make_graph_trainer):
    """With a sample of the same triples, the classifier has no rows for the held-out tails."""
    rows = [{"head": head, "relation": "treat", "tail": tail} for head, tail in zip(WORDS, WORDS[::-1], strict=True)]
    settings = {"max_steps": -1, "num_train_epochs": 3, "probe_fraction": 0.25, "logging_steps": 1}
    losses = []

    class Noting(transformers.TrainerCallback):
        def on_log(self, args, state, control, logs, **kwargs):
            losses.extend([logs["loss"]] if "loss" in logs and state.global_step <= 3 else [])

    make_graph_trainer(rows, callbacks=[Noting()], **settings).infuse()
    sampled = make_graph_trainer(rows, callbacks=[Noting()], max_train_samples=18, **settings).infuse()
    assert losses[:3] == pytest.approx(losses[3:], abs=1e-3)
    assert (sampled["probe"]["model"], sampled["training"]["held_out_steps"]) == ("saved", 0)


def test_a_group_is_not_left_without_an_adapter_by_the_hold_out():
    lonely = [
        {"head": f"h{at}", "head_type": f"kind {at}", "relation": "r", "tail": "mud", "tail_type": "Drug"}
        for at in range(20)
    ]
    grouping = Grouping(Graph.load(TRIPLES + lonely), GroupingOptions(probe_fraction=0.5))
    assert sum(len(group.all_triples) for group in grouping.groups) == len(TRIPLES) + 20


def test_only_the_adapters_change(graph_run, tiny_bert):
    weights, backbone = weights_of(graph_run), transformers.BertForMaskedLM.from_pretrained(tiny_bert).state_dict()
    assert all(weights[name].equal(weight) for name, weight in backbone.items() if "decoder" not in name)
    assert all(weight.any() for name, weight in weights.items() if ".up." in name)
    assert weights["bert.encoder.layer.0.output.fusion.value.weight"].equal(torch.eye(32))


def test_the_saved_checkpoint_ranks_tails(graph_run, caplog):
    answers = rank_tails(graph_run.args.output_dir, "today urine disease", "Treat", top_k=1)
    assert {group: ranked[0]["label"] for group, ranked in answers.items()} == {"Disease": "water"}
    assert "a guess" not in caplog.text
    assert list(rank_tails(graph_run.args.output_dir, "today mud", "treat")) == ["Disease"]
    assert "a guess" in caplog.text
    with pytest.raises(InputError, match="it knows: notice; place; treat"):
        rank_tails(graph_run.args.output_dir, "mud", "cures")


def test_a_head_is_asked_with_the_description_that_it_was_trained_with(make_graph_trainer):
    nodes = [{"entity": "today mud", "description": "the edge of a river"}]
    trainer = make_graph_trainer(Graph.load(TRIPLES, nodes), use_descriptions=True, probe_fraction=0)
    trainer.infuse()
    by_name, in_full, other = (
        rank_tails(trainer.args.output_dir, head, "notice")
        for head in ("Today mud", "today mud, the edge of a river", "mud")
    )
    assert by_name == in_full != other


def test_a_query_with_several_tails_has_the_loss_of_one_row_per_triple(graph_run):
    graph, torch_seed = graph_run.graph, torch.manual_seed(0)
    examples = TailExamples(graph, graph.triples, graph_run.builder, False, 0)
    model = TailPredictor(
        graph_run.model.bert, TailClassifier.starting_from(torch.randn(len(examples.tails), 32, generator=torch_seed))
    )
    rows = collate_queries(graph_run.builder.ask_all(graph, graph.triples, False))
    expected = torch.nn.functional.cross_entropy(
        model.eval()(**rows)["scores"], torch.tensor(np.searchsorted(examples.tails, graph.triples[:, 2]))
    )
    assert (len(examples), len(graph)) == (72, 96)
    assert_close(model(**collate_queries(list(examples)))["loss"], expected)


@pytest.mark.parametrize(
    "settings", [{"per_device_train_batch_size": 4, "gradient_accumulation_steps": 4}, {"gradient_checkpointing": True}]
)
def test_accumulation_and_checkpointing_give_the_weights_of_one_plain_batch(make_graph_trainer, settings):
    plain = {**ONE_SGD_STEP, "per_device_train_batch_size": 16}
    expected = infused(make_graph_trainer(**plain))
    assert expected["bert.encoder.layer.0.output.adapters.0.up.bias"].abs().max() > 1e-3
    assert_close(infused(make_graph_trainer(**plain | settings)), expected, atol=1e-4, rtol=1e-4)


class CountAndCrash(transformers.TrainerCallback):
    def __init__(self, crash_at=None):
        self.begun, self.crash_at = 0, crash_at

    def on_train_begin(self, *args, **kwargs):
        self.begun += 1
        if self.begun == self.crash_at:
            raise KeyboardInterrupt


@pytest.mark.parametrize(("moment", "left"), [("training", 2), ("saving an adapter", 2), ("saving the model", 0)])
def test_after_a_crash_the_same_call_ends_with_the_weights_of_an_unbroken_run(
    make_graph_trainer, tmp_path, monkeypatch, moment, left
):
    def crash(*args, **kwargs):
        raise KeyboardInterrupt

    job = {"output_dir": str(tmp_path), "dropout": 0.1}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        if moment == "saving an adapter":
            patch.setattr(adapter_files, "save_file", crash)
        if moment == "saving the model":
            patch.setattr("knowfuse.methods.adapter_fusion.trainer.save_stock_tokenizer", crash)
        make_graph_trainer(callbacks=[CountAndCrash(3 if moment == "training" else None)], **job).infuse()
    assert not (tmp_path / "infusion_report.json").exists()

    resumed, unbroken = (
        make_graph_trainer(callbacks=[counter := CountAndCrash()], **job),
        make_graph_trainer(dropout=0.1),
    )
    assert resumed.infuse()["probe"] == unbroken.infuse()["probe"]
    assert counter.begun == left
    assert_close(weights_of(resumed), weights_of(unbroken), atol=0, rtol=0)
    assert not [*tmp_path.rglob(".*"), *tmp_path.glob("unfinished*")]
    with pytest.raises(InputError, match="already finished"):
        make_graph_trainer(**job)


def test_another_job_does_not_resume_a_crashed_one(make_graph_trainer, senses_run, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        make_graph_trainer(callbacks=[CountAndCrash(2)], output_dir=str(tmp_path)).infuse()
    for change, cause in [
        ({"knowledge": TRIPLES[1:]}, "another body of knowledge"),
        ({"reduction_factor": 4}, "reduction_factor 8, not 4"),
        ({"model": senses_run.args.output_dir}, "another backbone"),
    ]:
        with pytest.raises(InputError, match=cause):
            make_graph_trainer(output_dir=str(tmp_path), **change)


def test_a_second_graph_adds_adapters_and_leaves_all_else_bit_identical(make_graph_trainer, graph_run):
    second = make_graph_trainer([{**row, "relation": "score"} for row in TRIPLES], graph_run.args.output_dir)
    before, after = weights_of(graph_run), infused(second)
    assert second.model.config.group_names == ["Drug", "Disease", "Drug (2)", "Disease (2)"]
    assert all(after[name].equal(weight) for name, weight in before.items())
    assert after["bert.encoder.layer.1.output.adapters.3.up.weight"].any()
    assert rank_tails(second.args.output_dir, "later mud", "notice") == rank_tails(
        graph_run.args.output_dir, "later mud", "notice"
    )


def test_a_second_graph_keeps_a_fine_tuned_fusion(make_graph_trainer, questions_run):
    after = infused(make_graph_trainer(model=questions_run.args.output_dir))
    assert all(
        after[name].equal(weight) for name, weight in weights_of(questions_run).items() if name.startswith("bert.")
    )


def test_methods_stack_only_in_the_order_that_loses_nothing(make_graph_trainer, make_trainer, graph_run, senses_run):
    stacked = make_graph_trainer(model=senses_run.args.output_dir)
    embeddings = "bert.embeddings.word_embeddings.weight"
    assert infused(stacked)[embeddings].equal(weights_of(senses_run)[embeddings])
    assert not Path(stacked.args.output_dir, "knowledge.json").exists()
    with pytest.raises(InputError, match="would lose the knowledge"):
        make_trainer(SENSES, graph_run.args.output_dir)


def test_dev_and_test_triples_are_scored_and_reach_no_batch(make_graph_trainer, tmp_path):
    for name, rows in {"train": TRIPLES, "dev": TRIPLES[:3], "test": TRIPLES[3:8]}.items():
        write_csv(tmp_path / f"{name}.csv", rows)
    trainer = make_graph_trainer(Graph.load(tmp_path))
    report = trainer.infuse()
    scored = {name: (each["n"], each["model"]) for name, each in report["set_aside"].items()}
    assert scored == {"dev": (3, "saved"), "test": (5, "saved")}
    learned = trainer.graph.in_words(np.concatenate([group.all_triples for group in trainer.groups.values()]))
    assert sorted(learned) == sorted((row["head"], row["relation"], row["tail"]) for row in TRIPLES[8:])
    of_drugs = make_graph_trainer(Graph.load(tmp_path), keep_groups=["Drug"]).infuse()["set_aside"]["test"]
    assert (of_drugs["n"], of_drugs["not_scored"]) == (3, 2)


def test_a_special_token_in_a_name_stays_text(graph_run):
    ids = graph_run.builder.ask("a [SEP] [MASK]", "[CLS]").input_ids
    assert [
        ids.count(token) for token in graph_run.processing_class.convert_tokens_to_ids(["[CLS]", "[SEP]", "[MASK]"])
    ] == [1, 2, 0]

import json
import shutil
from pathlib import Path

import pytest

from knowfuse import Comparison, ComparisonConfig, InputError
from knowfuse.comparison.jobs import FinetuneJob
from knowfuse.tasks.trainer import FinetuneTrainer
from knowfuse.training.locking import LOCK_FILE, locked
from tests.samples import ATTRIBUTES, CORPUS, STRUCTURES, TRIPLES, write_csv
from tests.tasks.rows import REVIEWS, ROWS

QUICK = {"bf16": False, "disable_tqdm": True, "infuse.max_steps": 2, "finetune.max_steps": 2}
KNOWLEDGE = {
    "long_answer": {"knowledge": ATTRIBUTES},
    "adapter_fusion": {"knowledge": TRIPLES},
    "structure": {"knowledge": STRUCTURES, "corpus": CORPUS, "max_seq_length": 32},
}


@pytest.fixture
def compare(tiny_bert, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_bert, "bert")
    write_csv(Path("facts.csv"), ATTRIBUTES)
    write_csv(Path("task.csv"), REVIEWS)

    def make(settings=(), sweep=None, variants=None, **config):
        config = {"output_dir": "out", "method": "long_answer", "seeds": [1, 2], "arms": ["infused"], **config}
        given = {"model_name_or_path": "bert", "knowledge": "facts.csv", "train_file": "task.csv", **QUICK}
        return Comparison(ComparisonConfig(**config), given | dict(settings), sweep, variants)

    return make


def left(comparison):
    return [f"{job.stage} {job.label}" for job in comparison.pending()]


@pytest.mark.parametrize("method", KNOWLEDGE)
def test_each_method_has_its_controls_and_they_train_for_the_same_steps(compare, method):
    settings = {**KNOWLEDGE[method], "infuse.max_steps": -1, "infuse.num_train_epochs": 1, "probe_fraction": 0}
    comparison = compare(settings, method=method, arms=None, seeds=[1])
    arms = {arm["name"]: arm for arm in comparison.run()["setups"][0]["arms"]}
    assert list(arms) == ["backbone", "infused", "shuffled", "plain_mlm"] + ["untrained_adapter"] * (
        "adapter" in method
    )
    infusions = [arms[name]["runs"][0]["infusion"] for name in ("infused", "shuffled", "plain_mlm")]
    assert len({each["steps"] for each in infusions}) == 1
    assert len({Path("out", each["folder"], "model.safetensors").read_bytes() for each in infusions}) == 3
    assert not list(Path("out/runs").glob("*/*.safetensors"))


@pytest.mark.parametrize("kind", ROWS)
def test_each_kind_is_compared_by_the_score_that_its_runs_got(compare, kind):
    results = compare({"train_file": ROWS[kind], "infuse.max_steps": 1}, seeds=[1]).run()
    for arm in results["setups"][0]["arms"]:
        assert arm["test"]["mean"] == pytest.approx(arm["test_means"][results["setups"][0]["score"]])


def test_a_stopped_comparison_goes_on_to_the_same_result(compare, monkeypatch):
    whole, run = compare(output_dir="whole").run(), FinetuneJob.run

    def stopped_in_the_last(job):
        run(job)
        if job.label == "infused, seed 2":
            (job.folder / "run.json").unlink()
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(FinetuneJob, "run", stopped_in_the_last)
        compare().run()
    assert left(resumed := compare()) == ["fine-tuning infused, seed 2"]
    assert resumed.run()["setups"][0]["differences"] == whole["setups"][0]["differences"]
    predictions = [
        [file.read_bytes() for file in sorted(Path(each).glob("runs/*/test_predictions.jsonl"))]
        for each in ("out", "whole")
    ]
    assert len(predictions[0]) == 4 and predictions[0] == predictions[1]


def test_a_changed_file_or_setting_is_never_answered_from_an_old_run(compare):
    compare(seeds=[1]).run()
    backbone, *infused = ["fine-tuning backbone, seed 1", "infusing infused, seed 1", "fine-tuning infused, seed 1"]

    def after(settings=()):
        return left(compare(settings, seeds=[1]))

    def after_changing(name, old, new):
        before = Path(name).read_bytes()
        Path(name).write_bytes(before.replace(old, new, 1))
        pending = after()
        Path(name).write_bytes(before)
        return pending

    assert after() == after({"max_answer_length": 8, "disable_tqdm": False}) == []
    assert (
        after({"prompt_length": 2}) == after({"categories": ["symptom"]}) == after({"corrupt_fraction": 0.5}) == infused
    )
    assert after({"finetune.weight_decay": 0.1}) == after({"max_length": 9}) == [backbone, infused[1]]
    assert (after({"infuse.warmup_steps": 0}), after({"finetune.warmup_steps": 0})) == (infused, [backbone, infused[1]])
    assert after({"train_file": shutil.copy("task.csv", "renamed.csv")}) == []
    assert after_changing("facts.csv", b"fever", b"fevor") == infused
    assert after_changing("task.csv", b",1", b",0") == [backbone, infused[1]]
    assert after_changing("bert/vocab.txt", b"bank", b"tank") == [backbone, *infused]
    shutil.rmtree("out/infusions")
    assert after() == [] and compare(seeds=[1]).run()["setups"][0]["arms"][1]["infusion_seconds"] > 0


def test_a_changed_corpus_or_table_of_groups_is_not_either(compare):
    def folders(method, settings):
        return {
            job.folder for job in compare(KNOWLEDGE[method] | settings, method=method).pending() if "infus" in job.label
        }

    assert not folders("structure", {}) & folders("structure", {"corpus": CORPUS[1:]})
    retyped = [{**row, "head_type": "Thing"} for row in TRIPLES]
    assert not folders("adapter_fusion", {}) & folders("adapter_fusion", {"knowledge": retyped})
    Path("groups.csv").write_text("type,group\nDrug,a\nDisease,b\n")
    before = folders("adapter_fusion", {"type_groups_file": "groups.csv"})
    Path("groups.csv").write_text("type,group\nDrug,a\nDisease,a\n")
    assert not before & folders("adapter_fusion", {"type_groups_file": "groups.csv"})


def test_sweeps_share_the_runs_that_a_setting_does_not_touch(compare):
    def counts(**given):
        return [sum(job.stage == stage for job in compare(**given).pending()) for stage in ("infusing", "fine-tuning")]

    assert counts(sweep={"prompt_length": [1, 2, 3]}) == [6, 8]
    assert counts(sweep={"finetune": {"train_fraction": [0.5, 1]}}) == [2, 8]
    assert counts(
        sweep={"prompt_length": [1, 2]}, variants={"a": {}, "b": {"answer": "discrete"}}, infuse_once=True
    ) == [4, 10]


def test_validation_alone_chooses_the_setup(compare, monkeypatch):
    score = FinetuneTrainer.score

    def misleading(trainer, items, prefix):
        """The shorter input is right on the validation set and wrong on the test set, and the longer the reverse."""
        is_right = (trainer.args.max_length == 9) == (prefix == "eval")
        predictions = [{"prediction": str(int((item.label == "1") == is_right))} for item in items]
        return score(trainer, items, prefix)[0] | {f"{prefix}_f1": float(is_right)}, predictions

    monkeypatch.setattr(FinetuneTrainer, "score", misleading)
    results = compare(sweep={"max_length": [12, 9]}, seeds=[1]).run()
    assert [setup["arms"][1]["test"]["mean"] for setup in results["setups"]] == [1, 0]
    assert results["chosen_setup"] == "max_length 9"


def test_a_lone_validation_file_is_the_test_set_and_chooses_nothing(compare):
    comparison = compare({"train_file": REVIEWS[:50], "validation_file": REVIEWS[50:]})
    splits = comparison.runs()[0].trainer(Path("unused")).data.splits
    assert [row.text for row in splits["test"].rows] == [row["text"] for row in REVIEWS[50:]]
    assert {row.text for row in splits["validation"].rows} < {row["text"] for row in REVIEWS[:50]}


@pytest.mark.parametrize("flag", ["test_file", "validation_file"])
def test_no_arm_is_judged_on_hidden_labels(compare, flag):
    with pytest.raises(InputError, match="its labels are hidden, so no arm can be judged on it"):
        compare({flag: [{"text": f"new {at}", "label": -1} for at in range(20)]})


def test_finished_checkpoints_are_compared_and_the_results_hold_no_path_or_token(tmp_path, tiny_bert, senses_run):
    task = write_csv(tmp_path / "task.csv", REVIEWS)
    config = ComparisonConfig(
        str(tmp_path / "out"), checkpoints=[senses_run.args.output_dir], seeds=[1], keep_models=True
    )
    settings = {"model_name_or_path": tiny_bert, "train_file": [task], "max_steps": 1, "hub_token": "secret"}
    results = Comparison(config, settings).run()
    assert [arm["name"] for arm in results["setups"][0]["arms"]] == ["backbone", Path(senses_run.args.output_dir).name]
    assert len(list(tmp_path.glob("out/runs/*/model.safetensors"))) == 2
    written = (tmp_path / "out" / "comparison.json").read_text(encoding="utf-8")
    assert json.loads(written) == results and "secret" not in written and str(tmp_path.parent) not in written


def test_other_work_in_the_folder_is_left_alone(compare):
    with pytest.raises(InputError, match="already holds other work"):
        compare(output_dir="bert")
    Path("out").mkdir()
    with locked(Path("out", LOCK_FILE), "out"), pytest.raises(InputError, match="another run is writing there"):
        compare().run()

"""Tasks whose test rows can be told only from the knowledge."""

import json
import subprocess
import sys
from random import Random

import pytest

from knowfuse import Comparison, ComparisonConfig
from knowfuse.cli import main
from knowfuse.comparison.verdicts import GAINS
from tests.commands.running import EXAMPLES
from tests.samples import CUES, FILLERS

pytestmark = pytest.mark.any_version


def verdicts(results):
    (setup,) = results["setups"]
    against_backbone = {each["arm"]: each["verdict"] for each in setup["differences"] if each["against"] == "backbone"}
    return results["verdict"], against_backbone["shuffled"] in GAINS


def test_made_up_knowledge_helps_a_tiny_model_and_shuffled_it_does_not(tiny_bert, tmp_path):
    words = sorted(
        {*FILLERS, *(cue for cues in CUES.values() for cue in cues), *"abcdefghijklmnopqrstuvwxyz0123456789"}
    )
    kinds = {word: ("flu", "gout")[at % 2] for at, word in enumerate(Random(0).sample(words, len(words)))}
    glossary = [{"term": kind, "definition": word} for word, kind in kinds.items()]
    rows = [{"text": word, "label": kind} for word, kind in kinds.items()]
    settings = {
        "model_name_or_path": tiny_bert,
        "knowledge": glossary,
        "train_file": rows[:12],
        "validation_file": rows[12:18],
        "test_file": rows[18:],
        "disable_tqdm": True,
        "metric_for_best_model": "accuracy",
        "infuse": {"max_steps": 150, "learning_rate": 3e-3, "probe_fraction": 0},
        "finetune": {"num_train_epochs": 15, "patience": 15, "learning_rate": 3e-3, "per_device_train_batch_size": 4},
    }
    config = ComparisonConfig(str(tmp_path), "long_answer", ["shuffled"], infuse_once=True)
    results = Comparison(config, settings).run()
    assert verdicts(results) == ("better checkpoint", False), [arm["test"] for arm in results["setups"][0]["arms"]]


def test_a_lookup_answers_all_of_the_ontologys_task_and_the_docs_say_so(tmp_path):
    script = [sys.executable, EXAMPLES / "hpo_branches.py", tmp_path]
    assert "answers 100.0% of the 840 test terms" in subprocess.check_output(script, text=True)
    assert "| a lookup in `ontology.csv`, with no model | 100.0 |" in (
        EXAMPLES.parent / "docs/comparison.md"
    ).read_text("utf-8")


@pytest.mark.long
def test_the_ontology_helps_to_tell_a_terms_branch_and_shuffled_it_does_not(tmp_path, monkeypatch):
    subprocess.run([sys.executable, EXAMPLES / "hpo_branches.py", tmp_path], check=True)
    monkeypatch.chdir(tmp_path)
    assert main(["compare", str(EXAMPLES / "configs" / "compare_hpo.yaml"), "--output_dir", "compared"]) == 0
    assert verdicts(json.loads((tmp_path / "compared" / "comparison.json").read_bytes())) == ("helped", False)

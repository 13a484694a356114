"""No cell of the user's rows goes up in a card, a config or a report."""

import json
import shutil
from pathlib import Path

import pytest

from knowfuse import Lexicon
from tests.commands.running import output, refusal
from tests.samples import write_csv

WITHOUT_HEADER = Path(__file__).parents[1] / "cases" / "header" / "task_without_header.csv"


def published_with(word, user, hub, folder):
    """The files on the Hub that have this word."""
    hub.repos.pop(("model", "user/rows"), None)
    user.knowfuse("publish", folder, "user/rows", "--dry_run").ok()
    user.knowfuse("publish", folder, "user/rows").ok()
    files = hub.model("user/rows").files
    assert {"README.md", "config.json"} <= files.keys()
    return [name for name, content in files.items() if word.encode() in content]


def test_the_first_row_of_a_task_without_a_header_trains_and_stays_here(user, hub, tiny_bert, tmp_path, capfd):
    job = [
        "finetune",
        "--model_name_or_path",
        tiny_bert,
        "--train_file",
        WITHOUT_HEADER,
        "--output_dir",
        tmp_path / "out",
    ]
    assert "line 1: (A private first note" in refusal(capfd, *job)
    output(capfd, *job, "--text_column", 1, "--label_column", 2, "--max_steps", 2)
    train = json.loads((tmp_path / "out" / "eval_results.json").read_bytes())["data"]["train"]
    assert (train["read"], train["labels"]["skin"]) == (41, 1)
    assert published_with("private first note", user, hub, tmp_path / "out") == []


def test_what_a_report_quotes_of_a_header_stays_here(user, hub, make_trainer, tmp_path):
    rows = [{"term": f"word{at}", "definition": f"meaning {at}", "Ann Lee's notes": "x"} for at in range(30)]
    trainer = make_trainer(Lexicon.load(write_csv(tmp_path / "a.csv", rows)), max_steps=1)
    assert trainer.infuse()["knowledge"]["sources"][0]["ignored_columns"] == ["Ann Lee's notes"]
    assert published_with("Ann Lee", user, hub, trainer.args.output_dir) == []


@pytest.mark.parametrize("key", ["first_skipped", "columns", "examples", "most_frequent_missing"])
def test_nor_do_the_results_of_a_task_quote_anything(user, hub, questions_run, tmp_path, key):
    folder = Path(shutil.copytree(questions_run.args.output_dir, tmp_path / "out"))
    results = json.loads((folder / "eval_results.json").read_bytes())
    results["data"]["train"][key] = {"text": ["Ann Lee"]}
    (folder / "eval_results.json").write_text(json.dumps(results))
    assert published_with("Ann Lee", user, hub, folder) == []

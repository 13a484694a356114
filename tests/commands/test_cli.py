import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import transformers
from safetensors.torch import load_file, save_file

from knowfuse.cli import main
from tests.commands.running import EXAMPLES, recipes_with, refusal
from tests.samples import ATTRIBUTES, GLOSSARY, SENSES, write_csv


@pytest.fixture
def job(tiny_bert, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "senses.csv", SENSES)
    flags = "--method long_answer --knowledge senses.csv --output_dir out --max_steps 2"
    return [*flags.split(), "--model_name_or_path", str(tiny_bert)]


def report():
    return json.loads(Path("out/infusion_report.json").read_bytes())


def test_accelerate_launches_the_example_script(job):
    command = [sys.executable, "-m", "accelerate.commands.launch", EXAMPLES / "run_infusion.py", *job]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert f" {100 * report()['probe']['after']:.1f} " in done.stdout
    assert report()["probe"]["examples"][0]["question"][:10] in done.stdout
    assert "Training: 100%" in done.stderr


def test_a_recipe_stands_for_flags_and_flags_override_it(job, tiny_bert):
    write_csv(Path("facts.csv"), ATTRIBUTES)
    Path("job.yaml").write_text(
        f"method: long_answer\nmodel_name_or_path: {tiny_bert}\nknowledge: [facts.csv]\noutput_dir: out\n"
        "learning_rate: 5e-4\nsave_strategy: no\nfill_down: true\ncategory_slot: false\nmax_steps: 9\nanswer:\n"
    )
    assert main(["infuse", "job.yaml", "--max_steps", "1"]) == 0
    assert (report()["settings"]["learning_rate"], report()["training"]["steps"]) == (5e-4, 1)
    assert list(report()["probe"]["slots"]) == ["entity"]


def with_flags(job, flags):
    """`--knowledge` may be given only once."""
    at = job.index("--knowledge")
    return [*(job[:at] + job[at + 2 :] if "--knowledge" in flags else job), *flags]


@pytest.mark.parametrize("recipe", recipes_with("method: long_answer"), ids=lambda path: path.stem)
def test_each_long_answer_recipe_runs(job, recipe):
    knowledge = write_csv(
        Path("facts.csv"), [{**row, "category": ("definition", "synonym")[at % 2]} for at, row in enumerate(ATTRIBUTES)]
    )
    flags = [] if "senses" in recipe.stem else ["--knowledge", str(knowledge)]
    assert main(["infuse", str(recipe), *with_flags(job, flags)]) == 0
    assert report()["training"]["steps"] == 2


@pytest.fixture
def bad_inputs(job, tiny_bert):
    Path("empty.csv").touch()
    Path("half.csv").write_text("word,sentence\nbat,the bat\n")
    Path("one.csv").write_text("term,definition\nbat,a club\n")
    Path("nothing").mkdir()
    transformers.GPT2Config().save_pretrained("gpt")
    for name in ("partial", "cut", "speechless"):
        shutil.copytree(tiny_bert, name)
    weights = load_file(tiny_bert / "model.safetensors")
    save_file(
        {name: each for name, each in weights.items() if "layer.1" not in name},
        "partial/model.safetensors",
        {"format": "pt"},
    )
    Path("cut/model.safetensors").write_bytes((tiny_bert / "model.safetensors").read_bytes()[:5000])
    Path("speechless/vocab.txt").unlink()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--knowledge half.csv", "half.csv: no sense column"),
        ("--knowledge empty.csv", "empty.csv: the file is empty"),
        ("--knowledge absent.csv", "absent.csv: no such file"),
        ("--knowledge one.csv", "nothing to learn"),
        ("--model_name_or_path ./no/such/model", "no such file or folder"),
        ("--model_name_or_path nothing", "config.json"),
        ("--model_name_or_path gpt", "must be a BERT encoder, and this is a 'gpt2' model"),
        ("--model_name_or_path partial", "16 weights are missing"),
        ("--model_name_or_path cut", "cannot be loaded"),
        ("--model_name_or_path speechless", "speechless: "),
        ("--output_dir gpt", "already holds other work (config.json)"),
        ("--output_dir senses.csv", "cannot write a folder here"),
        ("--method magic", "not one of long_answer"),
        ("--answer long", "--answer must be one of"),
        ("--probe_fraction 1", "--probe_fraction must be"),
        ("--prompt {word}{sense}", "{sentence} once each"),
        ("--prompt_length 99", "room for 52"),
        ("--no_entity_slot", "are for attributes"),
        ("--label_smoothing_factor 0.1", "does not support it"),
        ("--learning_rate fast", "invalid float value"),
        ("--lerning_rate 1", "unrecognized arguments: --lerning_rate"),
    ],
)
def test_bad_input_is_one_line_and_nothing_is_written(job, bad_inputs, capfd, flags, cause):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    before = files()
    assert cause in refusal(capfd, "infuse", *with_flags(job, flags.split()))
    assert files() == before


def test_a_finished_run_is_not_overwritten(job, capfd):
    assert main(["infuse", *job]) == 0
    assert "already finished" in refusal(capfd, "infuse", *job)
    assert "already finished" in refusal(capfd, "export", "out", "out")


def test_inspect_prints_json_without_importing_torch(tmp_path):
    script = "import sys; from knowfuse.cli import main; main(sys.argv[1:]); assert 'torch' not in sys.modules"
    command = [sys.executable, "-c", script, "inspect", write_csv(tmp_path / "a.csv", GLOSSARY), "--json"]
    printed = json.loads(
        subprocess.run(command, capture_output=True, check=True, env={**os.environ, "PYTHONIOENCODING": "ascii"}).stdout
    )
    assert (printed["read"], printed["used"], printed["skipped"]) == (6, 6, {})
    assert printed["examples"][3] == {"entity": "007", "category": "definition", "text": "the code of the night ward"}


def test_inspect_shows_skips_and_prints_markup_as_text(tmp_path, capsys):
    rows = [{"term": "[/bold]", "definition": ":smile: \x1b[2J"}, {"term": "flu", "definition": ""}]
    assert main(["inspect", str(write_csv(tmp_path / "a.csv", rows))]) == 0
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("[/bold]", ":smile:", "Skipped 1 (empty text), first: a.csv, line 3"))
    assert "\x1b[2J" not in printed


def test_predict_answers_one_question_or_a_file_of_them(senses_run, attributes_run, tmp_path, capsys):
    def answers(trainer, slot, *flags):
        assert main(["predict", trainer.args.output_dir, "--json", *map(str, flags)]) == 0
        return [json.loads(line)[slot][0]["label"] for line in capsys.readouterr().out.splitlines()]

    assert answers(senses_run, "sense", "--word", "bat", "--sentence", "today the bat and the cave") == [
        "a flying animal"
    ]
    assert answers(senses_run, "sense", "--input_file", write_csv(tmp_path / "a.csv", SENSES)) == [
        row["sense"] for row in SENSES
    ]
    (tmp_path / "a.txt").write_text("notice the toe, today\ntreat the pollen\n")
    assert answers(attributes_run, "entity", "--input_file", tmp_path / "a.txt") == ["gout", "hay fever"]
    assert main(["predict", attributes_run.args.output_dir, "--text", "treat the toe", "--entities", "bad gout"]) == 0
    assert "bad gout" in capsys.readouterr().out


def test_predict_names_the_question_at_fault(senses_run, tiny_bert, tmp_path, capfd):
    (tmp_path / "a.csv").write_text("word,sentence\nbat,the bat\ndog,the dog\n")
    assert main(["predict", senses_run.args.output_dir, "--input_file", str(tmp_path / "a.csv")]) == 0
    assert "line 3 | word: dog | sentence: the dog\n  error: 'dog' is not in" in capfd.readouterr().out
    assert "needs --word and --sentence" in refusal(capfd, "predict", senses_run.args.output_dir, "--text", "bat")
    assert "not a knowfuse checkpoint" in refusal(capfd, "predict", tiny_bert, "--text", "bat")


def test_export_keeps_a_task_head_and_leaves_the_users_text_behind(senses_run, tmp_path):
    tuned = transformers.AutoModelForSequenceClassification.from_pretrained(senses_run.args.output_dir, num_labels=3)
    tuned.save_pretrained(tmp_path / "tuned")
    senses_run.processing_class.save_pretrained(tmp_path / "tuned")
    assert main(["export", str(tmp_path / "tuned"), str(tmp_path / "plain")]) == 0
    stock = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path / "plain")
    assert type(stock) is transformers.BertForSequenceClassification
    assert stock.classifier.weight.equal(tuned.classifier.weight)
    assert not any(
        b"flying animal" in file.read_bytes() or file.suffix == ".py" for file in (tmp_path / "plain").iterdir()
    )

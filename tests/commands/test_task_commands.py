import json
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest

from tests.commands.running import EXAMPLES, in_two_processes, json_output, output, refusal
from tests.samples import QUESTIONS, save_tiny_bert, shared_file, write_csv, write_jsonl
from tests.tasks.rows import PASSAGES, REVIEWS, ROWS

# The files, their kind, and the rows that are used of each.
PUBLISHED = {
    "chnsenticorp/train.tsv dev.tsv": ("classification", 1441, 1200),
    "book_review/train.tsv dev.tsv": ("classification", 2929, 1000),
    "tnews/train_few_all.json test_public.json": ("classification", 1185, 2010),
    "iflytek/train_0.json dev_0.json": ("classification", 928, 690),
    "cblue/CHIP-CTC/CHIP-CTC_train.json CHIP-CTC_dev.json": ("classification", 1497, 500),
    "xnli_zh/dev.tsv": ("classification", 600),
    "ocnli/train.3k.json dev.json": ("classification", 1997, 787),
    "cblue/KUAKE-QQR/KUAKE-QQR_train.json KUAKE-QQR_dev.json": ("classification", 1000, 1600),
    "cblue/KUAKE-QTR/KUAKE-QTR_train.json KUAKE-QTR_dev.json": ("classification", 1000, 400),
    "pubmedqa/ori_pqal.json": ("classification", 500, 500),
    "bioasq/10B1_golden.json 10B5_golden.json": ("classification", 23, 28),
    "stsb_zh/cnsd-sts-train.txt cnsd-sts-dev.txt": ("similarity", 5217, 1458),
    "medqa/phrases_no_exclude_test.jsonl": ("multiple_choice", 1273),
    "cmrc2018/cmrc2018_trial.json cmrc2018_dev.json": ("extractive_qa", 995, 332),
    "drcd/DRCD_dev.json DRCD_test.json": ("extractive_qa", 468, 159),
    "cluener/train.json dev.json": ("entities", 1200, 400),
    "cblue/CMeIE/CMeIE_dev.json": ("triples", 500),
    "cblue/CHIP-CDN/CHIP-CDN_train.json CHIP-CDN_dev.json": ("normalization", 1000, 400),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def long_bert(tmp_path_factory):
    """It spells most words letter by letter, and a question is never cut."""
    return save_tiny_bert(tmp_path_factory.mktemp("long-bert"), positions=320)


def results():
    return json.loads(Path("out/eval_results.json").read_bytes())


@pytest.mark.any_version
@pytest.mark.parametrize("names", PUBLISHED, ids=lambda names: names.split()[0])
def test_each_published_data_set_trains_and_scores_with_one_command(capsys, long_bert, names):
    first, *others = names.split()
    train = shared_file(first)
    files = ["--train_file", train, *(word for name in others for word in ("--test_file", train.with_name(name)))]
    quick = ["--max_steps", 1, "--max_train_samples", 8, "--validation_fraction", 0.02]
    output(capsys, "finetune", "--model_name_or_path", long_bert, *files, "--output_dir", "out", *quick)
    data, prefix = results()["data"], "test" if len(PUBLISHED[names]) > 2 else "eval"
    trainable = sum(split["used"] for name, split in data.items() if name != "test")
    trainable += data["train"]["skipped"]["beyond the share to train on"]
    assert (results()["task"], trainable, *([data["test"]["used"]] if "test" in data else [])) == PUBLISHED[names]
    assert all(-1 <= results()[f"{prefix}_{score}"] <= 1 for score in results()["scores"])
    predictions = Path(f"out/{prefix}_predictions.jsonl").read_bytes().splitlines()
    assert len(predictions) == data.get("test", data["validation"])["used"]


@pytest.mark.parametrize("kind", ROWS)
def test_predict_labels_a_file_without_labels_as_json_and_as_text(capsys, tiny_bert, kind):
    write_jsonl(Path("train.jsonl"), ROWS[kind])
    write_jsonl(Path("new.jsonl"), [dict(list(row.items())[:-1]) for row in ROWS[kind][:2]])
    job = ["--model_name_or_path", tiny_bert, "--train_file", "train.jsonl", "--output_dir", "out", "--max_steps", 1]
    assert f"Task: {kind}" in output(capsys, "finetune", EXAMPLES / "configs/finetune_zheng.yaml", *job)
    lines = output(capsys, "predict", "out", "--input_file", "new.jsonl", "--json").splitlines()
    assert [json.loads(line)["row"] for line in lines] == ["new.jsonl, line 1", "new.jsonl, line 2"]
    assert output(capsys, "predict", "out", "--input_file", "new.jsonl").count("  -> ") == 2
    output(capsys, "predict", "out", "--input_file", "new.jsonl", "--output_file", "new.parquet")
    written = pyarrow.parquet.read_table("new.parquet").to_pylist()
    assert [(row["prediction"] is None, row["error"]) for row in written] == [(False, None)] * 2


def test_predict_reads_the_columns_of_training_and_every_line_of_a_text_file(capsys, tiny_bert):
    write_csv(Path("train.csv"), [{"title": "a b", "body": row["text"], "stars": row["label"]} for row in REVIEWS])
    job = ["--model_name_or_path", tiny_bert, "--train_file", "train.csv", "--output_dir", "out", "--max_steps", 1]
    output(capsys, "finetune", *job, "--text_column", "body", "--label_column", "stars")
    write_csv(Path("new.csv"), [{"text": "not this", "body": "the mud, often"}, {"text": "no", "body": "toe"}])
    Path("new.txt").write_text("the mud, often\ntoe\n")
    for file, column in {"new.csv": "body", "new.txt": "text"}.items():
        lines = output(capsys, "predict", "out", "--input_file", file, "--json").splitlines()
        assert [json.loads(line)[column] for line in lines] == ["the mud, often", "toe"]
    assert json_output(capsys, "predict", "out", "--text", "toe")["scores"] == pytest.approx(
        json.loads(lines[1])["scores"]
    )


def test_text_that_the_model_cannot_read_is_pointed_out(capsys, tiny_bert):
    write_csv(Path("train.csv"), [{"text": f"房间{'很' * at}干净", "label": at % 2} for at in range(8)])
    job = ["--model_name_or_path", tiny_bert, "--train_file", "train.csv", "--output_dir", "out", "--max_steps", 1]
    assert "of the tokens are unknown to the model" in output(capsys, "finetune", *job)


def test_inspect_shows_a_task_without_importing_torch():
    write_jsonl(Path("train.jsonl"), PASSAGES)
    code = "import sys; from knowfuse.cli import main; assert not main(sys.argv[1:]); assert 'torch' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", code, "inspect", "--train_file", "train.jsonl"], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"Task: extractive_qa, with text from 'question', pair from 'context'" in done.stdout


def test_two_processes_fine_tune_and_predict_each_row_in_its_place(capsys, graph_run):
    write_csv(Path("questions.csv"), QUESTIONS)
    flags = ["--model_name_or_path", graph_run.args.output_dir, "--train_file", "questions.csv", "--output_dir", "out"]
    printed = in_two_processes("run_finetune.py", *flags, "--max_steps", 3, "--bf16", "false")
    assert all(printed.count(text) == 1 for text in ("imbalanced", "always the majority", "Wrote the model"))
    assert (results()["environment"]["processes"], sum(results()["eval_predicted"].values())) == (2, 9)
    lines = output(capsys, "predict", "out", "--input_file", "questions.csv", "--json").splitlines()
    alone = {each["row"]: each["scores"] for each in map(json.loads, lines)}
    for each in map(json.loads, Path("out/eval_predictions.jsonl").read_bytes().splitlines()):
        assert each["scores"] == pytest.approx(alone[each["row"]], abs=1e-6)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--task ner", "--task: 'ner' is not one of classification, entities"),
        ("--task extractive_qa", "needs a context"),
        ("--label_column stars", "has no column 'stars' (it has: text, label)"),
        ("--test_file a.csv --test_file b.csv", "--test_file is given twice"),
    ],
)
def test_bad_input_is_one_line_and_nothing_is_written(capfd, tiny_bert, flags, cause):
    write_csv(Path("train.csv"), REVIEWS)
    job = ["--model_name_or_path", tiny_bert, "--train_file", "train.csv", "--output_dir", "out"]
    assert cause in refusal(capfd, "finetune", *job, *flags.split())
    assert not Path("out").exists()

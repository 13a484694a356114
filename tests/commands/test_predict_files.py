"""`knowfuse predict --input_file`: one output for each row, whatever the model."""

import csv
import datetime
import json
from pathlib import Path

import pyarrow.parquet
import pytest

from tests.commands.running import json_output, output, refusal
from tests.samples import write_csv, write_jsonl
from tests.tasks.rows import REVIEWS

CASES = Path(__file__).parents[1] / "cases" / "predict"
# The run, two questions, a bad one, the key of the answer, and the column of its best candidate.
MODELS = {
    "senses": (
        "senses_run",
        [{"word": "bat", "sentence": "the bat"}, {"word": "bank", "sentence": "the bank"}],
        {"word": "dog", "sentence": "the dog"},
        "sense",
        "sense",
    ),
    "attributes": ("attributes_run", [{"text": "the toe"}, {"text": "the pollen"}], {"text": " "}, "entity", "entity"),
    "tails": (
        "graph_run",
        [{"head": "today mud", "relation": "notice"}, {"head": "today toe disease", "relation": "treat"}],
        {"head": "mud", "relation": "eats"},
        "tails",
        "tail",
    ),
    "characters": (
        "structure_run",
        [{"character": "称"}, {"character": "的"}],
        {"character": "a"},
        "nearest",
        "nearest",
    ),
    "characters' masks": (
        "structure_run",
        [{"text": "意[MASK]"}, {"text": "[MASK]思"}],
        {"text": "意思"},
        "masks",
        "mask1",
    ),
    "objectives": (
        "objectives_run",
        [{"text": "mud [MASK]"}, {"text": "[MASK] toe"}],
        {"text": "mud " * 200 + "[MASK]"},
        "masks",
        "mask1",
    ),
    "facts": (
        "facts_run",
        [{"text": "today toe disease treat [MASK]."}, {"text": "the cave treat [MASK]."}],
        {"text": "today mud"},
        "answers",
        "answer",
    ),
    "facts by head": (
        "facts_run",
        [{"head": "today toe disease", "relation": "treat"}, {"head": "today mud", "relation": "notice"}],
        {"head": "mud", "relation": "eats"},
        "answers",
        "answer",
    ),
    "tuned": (
        "questions_run",
        [{"question": "treat?", "context": "the cash"}, {"question": "treat?", "context": "the cave"}],
        {"question": "treat " * 200, "context": "a"},
        "prediction",
        "prediction",
    ),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def reviews_run(make_finetuner, tiny_bert):
    trainer = make_finetuner(REVIEWS, model=tiny_bert, max_steps=1)
    trainer.finetune()
    return trainer


@pytest.fixture(params=["attributes_run", "reviews_run"])
def model(request):
    """An infused and a tuned one that each take a text."""
    return request.getfixturevalue(request.param).args.output_dir


def predicted(capsys, model, file, *flags):
    return list(map(json.loads, output(capsys, "predict", model, "--input_file", file, "--json", *flags).splitlines()))


def read_csv(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def rounded(value):
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 3))


@pytest.mark.parametrize("name", MODELS)
def test_each_model_answers_each_row_as_it_would_alone_and_a_bad_row_stops_nothing(request, capsys, name):
    run, (first, last), bad, key, column = MODELS[name]
    folder = request.getfixturevalue(run).args.output_dir
    rows = [{"id": f"00{at}", **row, "note": "kept"} for at, row in enumerate([first, bad, last])]
    records = predicted(capsys, folder, write_csv(Path("asked.csv"), rows))
    assert [(each["id"], each["note"], "error" in each) for each in records] == [
        (row["id"], "kept", row["id"] == "001") for row in rows
    ]
    for record, row in zip(records[::2], (first, last), strict=True):
        alone = json_output(capsys, "predict", folder, *(f"--{flag}={text}" for flag, text in row.items()))
        assert rounded(record[key]) == rounded(alone[key])
    assert f"error: {records[1]['error']}" in output(capsys, "predict", folder, "--input_file", "asked.csv")

    for file in ("out.jsonl", "out.csv", "out.parquet"):
        output(capsys, "predict", folder, "--input_file", "asked.csv", "--output_file", file)
    assert list(map(json.loads, Path("out.jsonl").read_bytes().splitlines())) == records
    for table in (read_csv("out.csv"), pyarrow.parquet.read_table("out.parquet").to_pylist()):
        assert [(row["id"], bool(row["error"])) for row in table] == [("000", False), ("001", True), ("002", False)]
        assert json.dumps(table[0][column], ensure_ascii=False) in json.dumps(records[0][key], ensure_ascii=False)


@pytest.mark.parametrize("name", ["q.csv", "q.jsonl", "with_id.jsonl"])
def test_an_empty_row_keeps_its_place(capsys, model, name):
    records = predicted(capsys, model, CASES / name)
    assert [(each["text"] or None, each.get("error")) for each in records] == [
        ("a cough", None),
        (None, "empty text"),
        ("a knee", None),
    ]
    assert [each.get("id") for each in records] == ([1, 2, 3] if "id" in name else [None] * 3)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "toe\n\nmud\n"),
        ("a.csv", "text\ntoe\n\nmud\n\n"),
        ("a.csv", "id,text\n1,toe\n2,toe,again\n3,mud\n"),
        ("a.jsonl", '{"text": "toe"}\n{"text": "cut\n{"text": "mud"}\n'),
        ("a.json", '[{"text": "toe"}, 7, {"text": "mud"}]'),
        ("a.json", '{"rows": [{"text": "toe"}, {}, {"text": "mud"}]}'),
    ],
)
def test_a_row_that_cannot_be_read_gets_an_error(capsys, model, name, text):
    Path(name).write_text(text)
    records = predicted(capsys, model, name)
    assert ["error" in each or each["text"] for each in records] == ["toe", True, "mud"]


def test_a_column_with_one_of_our_names_is_kept_beside_it(capsys, attributes_run):
    row = {"text": "treat the toe today", "entity": "mine", "error": "none", "row": 7, "input_row": 8}
    (record,) = predicted(capsys, attributes_run.args.output_dir, write_jsonl(Path("a.jsonl"), [row]))
    kept = {name: cell for name, cell in record.items() if name.startswith("input_")}
    assert kept == {"input_entity": "mine", "input_error": "none", "input_input_row": 7, "input_row": 8}
    assert (record["entity"][0]["label"], "error" in record) == ("gout", False)


def test_text_stays_text_in_a_spreadsheet(capsys, model):
    texts = ["=1+1", "+a", "-a", "@SUM(A1)", " =a", "\ta", "-1.5", '痛风, "a"\nb']
    write_jsonl(Path("a.jsonl"), [{"text": "toe", "=note": text} for text in texts])
    output(capsys, "predict", model, "--input_file", "a.jsonl", "--output_file", "out.csv")
    assert [row["'=note"] for row in read_csv("out.csv")] == [*(f"'{text}" for text in texts[:6]), *texts[6:]]
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_columns_keep_their_types_where_the_format_has_them(capsys, model):
    rows = [{"text": "toe", "day": datetime.date(2020, 1, 2), "weight": float("nan"), "tags": ["a"], "id": 1}]
    pyarrow.parquet.write_table(table := pyarrow.Table.from_pylist(rows), "a.parquet")
    output(capsys, "predict", model, "--input_file", "a.parquet", "--output_file", "out.parquet")
    assert pyarrow.parquet.read_table("out.parquet").select(table.column_names).schema == table.schema
    (record,) = predicted(capsys, model, "a.parquet")
    assert record.items() >= {"day": "2020-01-02", "weight": None, "id": 1}.items()
    write_jsonl(Path("mixed.jsonl"), [{"text": "toe", "id": 1, "more": {}}, {"text": "toe", "id": "a"}])
    output(capsys, "predict", model, "--input_file", "mixed.jsonl", "--output_file", "mixed.parquet")
    assert pyarrow.parquet.read_table("mixed.parquet")["id"].to_pylist() == ["1", "a"]


def test_a_first_row_is_never_taken_for_a_header_on_a_guess(capfd, model):
    Path("a.csv").write_text("remark\nthe toe\n")
    assert "--text_column" in refusal(capfd, "predict", model, "--input_file", "a.csv")
    assert [each["remark"] for each in predicted(capfd, model, "a.csv", "--text_column", "remark")] == ["the toe"]
    assert [each["1"] for each in predicted(capfd, model, "a.csv", "--text_column", 1)] == ["remark", "the toe"]


def test_rows_without_a_header_are_read_by_the_columns_of_training(capsys, make_finetuner, tiny_bert):
    """Though a class has the name of a column."""
    Path("a.tsv").write_text("".join(f"{['remark', 'question'][row['label']]}\t{row['text']}\n" for row in REVIEWS))
    trainer = make_finetuner("a.tsv", model=tiny_bert, max_steps=1)
    trainer.finetune()
    records = predicted(capsys, trainer.args.output_dir, "a.tsv")
    assert [each["2"] for each in records] == [row["text"] for row in REVIEWS]
    alone = json_output(capsys, "predict", trainer.args.output_dir, "--text", REVIEWS[0]["text"])
    assert records[0]["scores"] == pytest.approx(alone["scores"], abs=1e-5)


def test_a_published_files_other_questions_get_an_error(capsys, questions_run):
    questions = [
        {"id": kind, "type": kind, "body": "treat?", "snippets": [{"text": "cash"}]} for kind in ("list", "yesno")
    ]
    Path("a.json").write_text(json.dumps({"questions": questions}))
    records = predicted(capsys, questions_run.args.output_dir, "a.json")
    assert [(each["id"], each.get("error")) for each in records] == [("list", "not a yes/no question"), ("yesno", None)]


@pytest.mark.parametrize(("name", "cause"), [("a.csv", "exists already"), ("out.doc", "must end in one of .csv")])
def test_an_output_that_cannot_be_written_is_refused_before_the_model_loads(capfd, name, cause):
    Path("a.csv").write_text("text\ntoe\n")
    assert cause in refusal(capfd, "predict", "no-model", "--input_file", "a.csv", "--output_file", name)
    assert Path("a.csv").read_text() == "text\ntoe\n"


def test_answers_carry_their_ids(capsys, make_trainer):
    trainer = make_trainer(CASES.parent / "homonyms" / "o.obo", probe_fraction=0, max_steps=1)
    trainer.infuse()
    job = ["predict", trainer.args.output_dir, "--input_file", CASES / "q.csv"]
    ids = [each["id"] for each in predicted(capsys, *job[1::2])[0]["entity"]]
    assert len(set(ids)) == len(ids) > 1
    assert all(each in output(capsys, *job) for each in ids)
    output(capsys, *job, "--output_file", "out.csv")
    first = read_csv("out.csv")[0]
    assert [first["entity_id"], first["entity_2_id"]] == ids[:2]

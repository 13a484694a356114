"""Which rows count in a score, and which values are labels."""

import json
from pathlib import Path

import openpyxl
import pytest

from knowfuse import InputError, TaskData
from tests.commands.running import output
from tests.hub.cards import results_of
from tests.samples import EXAM
from tests.tasks.rows import PAIRS, PASSAGES, REVIEWS, ROWS

CASES = Path(__file__).parents[1] / "cases"


def finetuned(capsys, model, folder, *flags):
    """What the terminal, eval_results.json and the card say."""
    printed = output(capsys, "finetune", "--model_name_or_path", model, "--output_dir", folder, *flags)
    return printed, json.loads((folder / "eval_results.json").read_bytes()), (folder / "README.md").read_text("utf-8")


def labelled(*labels):
    return [{"text": f"note {at}", "label": label} for at, label in enumerate(labels)]


def test_rows_of_a_class_that_training_lacks_count_as_wrong(capsys, tiny_bert, tmp_path):
    files = ["--train_file", CASES / "unseen_class/train.csv", "--test_file", CASES / "unseen_class/test.csv"]
    printed, results, card = finetuned(capsys, tiny_bert, tmp_path, *files, "--learning_rate", 3e-3)
    rows = list(map(json.loads, (tmp_path / "test_predictions.jsonl").read_bytes().splitlines()))
    assert (len(rows), results["data"]["test"]["used"], results["data"]["test"]["out_of_reach"]) == (20, 20, 8)
    assert 0 < results["test_accuracy"] == sum(row["prediction"] == row["label"] for row in rows) / 20 <= 0.6
    assert results_of(card)["test accuracy"] == results["test_accuracy"]
    assert "8 rows of a class that the model is not given are scored as missed" in printed


@pytest.mark.parametrize("kind", ROWS)
def test_a_labelled_row_with_no_text_counts_in_validation_and_test(make_finetuner, tiny_bert, kind):
    def with_empty(rows):
        first = next(iter(rows[0]))
        emptied = {"tokens": [], "ner_tags": []} if kind == "entities" else {first: ""}
        return [rows[0] | emptied, *rows[1:]]

    rows = ROWS[kind]
    if kind == "extractive_qa":
        rows = [*rows[:5], rows[5] | {"context": ""}, *rows[6:]]
    trainer = make_finetuner(rows[20:], with_empty(rows[:10]), rows[10:20], model=tiny_bert, max_steps=1)
    assert trainer.finetune(save_model=False)["data"]["validation"]["used"] == 10
    assert len(Path(trainer.args.output_dir, "eval_predictions.jsonl").read_bytes().splitlines()) == 10
    assert len(TaskData.load(rows[20:], None, with_empty(rows[:10])).splits["test"].rows) == 10


def test_an_entity_off_its_offsets_is_scored_as_missed():
    def row(text, start):
        return {"text": text, "entities": [{"start": start, "end": start + 3, "type": "drug", "text": "mud"}]}

    data = TaskData.load([row("mud a", 0)], None, [row("mud b", 0), row("mud c", 0), row("mud and d", 4)])
    found = [{"start": 0, "end": 3, "type": "drug"}]
    guessed = [{"start": 4, "end": 7, "type": "drug"}]
    assert data.task.scores([found, found, guessed], data.splits["test"].rows)["recall"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("name", ["train.csv", "train.jsonl"])
def test_a_rare_minus_one_beside_0_and_1_is_asked_about(name):
    file = CASES / "labels" / name
    with pytest.raises(InputError, match="--missing_labels -1 if it does, or --real_labels -1 if it does not"):
        TaskData.load(file)
    assert TaskData.load(file, missing_labels=["-1"]).task.labels == ["0", "1"]
    assert sorted(TaskData.load(file, real_labels=["-1"]).task.labels) == ["-1", "0", "1"]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([0, 1, "NaN", "N/A", "None", "null", float("nan"), None], {"0", "1"}),
        ([-1, 0, 1] * 4, {"-1", "0", "1"}),
        ([-1, *[1] * 9], {"-1", "1"}),
        ([-1, *[-2, 0, 1] * 9], {"-2", "-1", "0", "1"}),
        (["-1.0", *[0, 1, 2] * 9], {"0", "1", "2"}),
        (["good", "bad", -1, "nan"], {"good", "bad"}),
        (["mild", "severe", "none"], {"mild", "severe", "none"}),
    ],
)
def test_values_that_stand_for_no_label_are_no_classes(labels, classes):
    assert set(TaskData.load(labelled(*labels)).task.labels) == classes


def test_none_among_words_may_be_a_class_and_is_asked_about():
    rows = labelled("None", "Mild", "Severe")
    with pytest.raises(InputError, match="--real_labels None"):
        TaskData.load(rows)
    data = TaskData.load(rows, None, [{"text": "new", "label": "None"}], real_labels=["None"])
    assert [row.label for row in data.splits["test"].rows] == ["None"]


def test_missing_scores_leave_a_regression_one():
    data = TaskData.load(labelled(0.5, 4.25, "N/A", -1, 3))
    assert (data.task.kind, data.task.lowest, len(data.splits["train"].rows)) == ("similarity", 0.5, 3)
    assert TaskData.load(labelled(0.5, -0.25, -1)).task.lowest == -1


def test_an_answer_that_the_row_offers_is_no_missing_label():
    asked = [
        {"question": f"q {at}?", "options": ["None", "mud"], "answer": each}
        for at, each in enumerate(["None", "N/A", "mud"])
    ]
    assert [row.label for row in TaskData.load(asked).splits["train"].rows] == ["A", "B"]


def test_the_row_numbers_that_pandas_writes_are_neither_a_second_text_nor_a_label(tmp_path):
    (tmp_path / "train.csv").write_text(",text,label\n0,good,0\n1,bad,1\n2,fine,0\n")
    (tmp_path / "test.csv").write_text(",text\n0,new\n1,old\n")
    train, test = TaskData.load(tmp_path / "train.csv", None, tmp_path / "test.csv").splits.values()
    assert ({row.pair for row in train.rows}, test.hidden_labels) == ({""}, True)


def test_hidden_labels_get_predictions_and_no_score(capsys, tiny_bert, tmp_path):
    splits = ("train", "validation", "test")
    files = [word for name in splits for word in (f"--{name}_file", *CASES.glob(f"hidden_labels/{name}-*"))]
    printed, results, card = finetuned(capsys, tiny_bert, tmp_path, *files, "--max_steps", 1)
    rows = list(map(json.loads, (tmp_path / "test_predictions.jsonl").read_bytes().splitlines()))
    assert len(rows) == results["data"]["test"]["read"]
    assert all("prediction" in row and "label" not in row for row in rows)
    assert not [key for key in results if key.startswith("test_")]
    assert list(results_of(card)) == ["validation Spearman"]
    assert "labels are hidden" in card and "labels are hidden" in printed
    assert not any(line.split()[:1] == ["test"] for line in printed.splitlines())


@pytest.mark.parametrize("kind", ROWS)
@pytest.mark.parametrize("placeholder", [None, "", -1, "absent"])
def test_each_kinds_test_labels_may_be_hidden(kind, placeholder):
    label = list(ROWS[kind][0])[-1]
    rows = [row | {label: placeholder} for row in ROWS[kind][:4]]
    if placeholder == "absent":
        rows = [{name: cell for name, cell in row.items() if name != label} for row in rows]
    test = TaskData.load(ROWS[kind][4:], None, rows).splits["test"]
    assert (test.hidden_labels, [row.label for row in test.rows]) == (True, [None] * 4)


@pytest.mark.parametrize(
    ("rows", "hidden"),
    [
        (PAIRS, {"score": 0}),
        (ROWS["entities"], {"ner_tags": [-1] * 6}),
        (ROWS["entities"], {"ner_tags": ["O"] * 6}),
        (ROWS["triples"], {"spo_list": []}),
        (PASSAGES, {"answers": [{"text": "FAKE_ANSWER_1", "answer_start": -1}]}),
        (labelled(*[-1, 0, 1] * 4), {"label": -1}),
    ],
)
def test_one_placeholder_in_every_row_hides_the_labels_too(rows, hidden):
    assert TaskData.load(rows[4:], None, [row | hidden for row in rows[:4]]).splits["test"].hidden_labels


@pytest.mark.parametrize("rows", [REVIEWS, EXAM])
def test_a_test_set_of_one_real_class_is_scored(rows):
    label = list(rows[0])[-1]
    same = [row for row in rows[:9] if row[label] == rows[0][label]]
    assert not TaskData.load(rows[9:], None, same).splits["test"].hidden_labels


@pytest.mark.parametrize("classes", [(0, 1), (0, 1, 2), ("good", "bad"), (0.25, 4.5)])
def test_a_common_minus_one_that_training_lacks_is_asked_about(classes):
    def used(*labels, **options):
        test = [{"text": f"new {at}", "label": label} for at, label in enumerate(labels)]
        return len(TaskData.load(labelled(*classes * 4), None, test, **options).splits["test"].rows)

    with pytest.raises(InputError, match="10 of 30 rows have the label '-1'"):
        used(*[-1, *classes[:2]] * 10)
    assert used(*[-1, *classes[:2]] * 10, real_labels=["-1"]) == 30
    assert used(*[-1, *classes[:2]] * 10, missing_labels=["-1"]) == used(-1, -1, *classes[:2] * 10) == 20


@pytest.mark.parametrize(
    "labels", [("null", "positive", "negative"), ("nan", "eng", "fra"), (-1, "good", "bad"), (-1, 0.25, 4.5)]
)
def test_a_common_value_is_not_dropped_without_asking(labels):
    with pytest.raises(InputError, match=f"--real_labels {labels[0]} if it does not"):
        TaskData.load(labelled(*labels * 8))
    assert len(TaskData.load(labelled(*labels * 8), real_labels=[str(labels[0])]).splits["train"].rows) == 24


def test_minus_one_is_a_score_where_it_fits_the_scale():
    data = TaskData.load(labelled(*[-1, 0, 0.5, 1] * 5))
    assert (data.task.lowest, len(data.splits["train"].rows)) == (-1, 20)


@pytest.mark.parametrize("header", ["score", "label"])
def test_a_workbooks_percentages_are_scores(tmp_path, header):
    workbook = openpyxl.Workbook()
    workbook.active.append(["sentence1", "sentence2", header])
    for at, score in enumerate(scores := [0, 0.25, 0.875, 1]):
        workbook.active.append([f"a note {at}", "a toe", score])
        workbook.active.cell(at + 2, 3).number_format = "0%"
    workbook.save(tmp_path / "a.xlsx")
    assert [row.label for row in TaskData.load(tmp_path / "a.xlsx").splits["train"].rows] == scores

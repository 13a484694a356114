"""A model keeps no name that may be a cell, and still finds its columns."""

from pathlib import Path

import pandas as pd
import pytest

from knowfuse import InputError, TaskData, TaskOptions, TaskPredictor
from knowfuse.tasks.new_rows import read_new_rows

SECRET = "Jane Roe has HIV"
NOTES = [(f"the note {at} about a toe", "ab"[at % 2]) for at in range(20)]
NUMBERS = {"text_column": "1", "label_column": "2"}
LONG = "a cough that will not stop"


def written(path, header, rows=NOTES):
    frame = pd.DataFrame(rows, columns=header)
    (frame.to_parquet if path.suffix == ".parquet" else frame.to_csv)(path, index=False)
    return path


def asked(task, source):
    return [item.text for _, item in read_new_rows(source, TaskOptions(), task, None)]


@pytest.mark.parametrize(
    ("name", "header", "options", "stored"),
    [
        ("a.parquet", ["Jane Roe, born 1971, was told today.", "rare"], NUMBERS, ["column 1", "column 2"]),
        ("a.parquet", [SECRET, "rare"], {}, ["column 1", "column 2"]),
        ("a.parquet", ["5551234", "1"], {}, ["column 1", "column 2"]),
        ("a.csv", [SECRET, "topic"], {}, ["column 1", "topic"]),
        ("a.csv", ["Notiz", "rare"], {"text_column": "notiz"}, ["Notiz", "column 2"]),
        ("a.csv", ["Tweet", "Stars"], {}, ["Tweet", "Stars"]),
    ],
)
def test_a_name_is_kept_only_if_it_is_known_or_typed(tmp_path, name, header, options, stored):
    file = written(tmp_path / name, header)
    task = TaskData.load(file, **options).task
    assert [task.columns["text"], task.columns["label"]] == stored
    assert asked(task, file) == [text for text, _ in NOTES]


def test_no_file_of_the_tuned_model_has_the_name(make_finetuner, tiny_bert, tmp_path):
    trainer = make_finetuner(file := written(tmp_path / "a.parquet", [SECRET, "rare"]), model=tiny_bert, max_steps=1)
    trainer.finetune()
    files = {each.name: each.read_bytes() for each in Path(trainer.args.output_dir).iterdir() if each.is_file()}
    assert {"README.md", "config.json"} <= files.keys()
    assert [name for name, content in files.items() if SECRET.encode() in content] == []
    assert all("prediction" in each for each in TaskPredictor(trainer.args.output_dir).predict(file))


def test_a_number_is_trusted_only_in_a_file_that_is_laid_out_as_in_training(tmp_path):
    task = TaskData.load([{"gold": label, "Notiz": text} for text, label in NOTES]).task
    assert task.columns == {"text": "column 2", "label": "column 1"}
    for row in ({"Notiz": LONG}, {"Notiz": LONG, "id": "x"}, {"text": LONG, "ward": "x"}, {"gold": "a", "Notiz": LONG}):
        assert asked(task, [row]) == [LONG]
    with pytest.raises(InputError, match="give --text_column"):
        asked(task, [{"Notiz": LONG, "ward": "east"}])
    (file := tmp_path / "a.csv").write_text(f"a,{LONG}\n")
    assert asked(task, file) == [LONG]
    file.write_text(f"Notiz\n{LONG}\n")
    with pytest.raises(InputError, match="may be a header or a row; give --text_column"):
        asked(task, file)


def test_the_other_splits_are_still_read_by_the_name():
    train = [{"Notiz": text, "gold": label} for text, label in NOTES]
    test = TaskData.load(train, None, [{"gold": "a", "ward": "east", "Notiz": LONG}]).splits["test"]
    assert [(row.text, row.label) for row in test.rows] == [(LONG, "a")]

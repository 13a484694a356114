"""Entities are told apart by their ids, also where they share a name."""

import json
from pathlib import Path

import pytest

from knowfuse import Lexicon
from knowfuse.methods.long_answer.homonyms import Wordings
from tests.commands.running import json_output, output

CASES = Path(__file__).parents[2] / "cases"


@pytest.mark.parametrize(
    ("file", "ids"),
    [
        ("glossary.csv", {"A viral infection of the nose.": "E1", "A low temperature.": "E2"}),
        ("o.obo", {"A viral infection.": "X:1", "A low temperature.": "X:2"}),
    ],
)
@pytest.mark.parametrize("answer", ["embedding", "similarity"])
def test_each_cold_is_answered_with_its_id(make_trainer, capsys, file, ids, answer):
    trainer = make_trainer(CASES / "homonyms" / file, answer=answer, max_steps=150, learning_rate=3e-3)
    trainer.infuse()
    folder = Path(trainer.args.output_dir)
    for text, id in ids.items():
        ranked = json_output(capsys, "predict", folder, "--text", text)["entity"]
        assert (ranked[0]["label"], ranked[0]["id"]) == ("cold", id)
        assert id in output(capsys, "predict", folder, "--text", text, "--top_k", 1)
    named = json_output(capsys, "predict", folder, "--text", "a toe", "--entities", "cold", "mud")["entity"]
    assert {(each["label"], each.get("id")) for each in named} == {
        ("mud", None),
        *(("cold", id) for id in ids.values()),
    }
    assert "one fact of each entity that shares its name" in (folder / "README.md").read_text(encoding="utf-8")


def test_a_homonym_is_never_asked_since_its_wording_holds_a_fact(make_trainer):
    trainer = make_trainer(CASES / "homonyms" / "glossary.csv", probe_fraction=0.5)
    assert [record.entity for record in trainer.split.probe + trainer.split.trained_probe] == ["gout"]


def test_homonyms_with_one_definition_stay_apart():
    rows = [{"id": id, "term": "cold", "definition": "Not hot."} for id in ("E1", "E2")]
    wordings = Wordings.of(Lexicon.load(rows))
    assert wordings.ids == {"cold (Not hot. E1)": "E1", "cold (Not hot. E2)": "E2"}
    assert list(wordings.names.values()) == ["cold", "cold"]


def test_texts_that_differ_only_far_in_get_other_scores(attributes_run, capsys):
    file = CASES / "predict" / "long_texts.csv"
    lines = output(capsys, "predict", attributes_run.args.output_dir, "--input_file", file, "--json").splitlines()
    first, second = (json.loads(line)["entity"] for line in lines)
    assert first != second

"""No header is read as a row, and no row as a header."""

import csv
from pathlib import Path

import pandas as pd
import pytest

from knowfuse import Graph, InputError, KnowledgeBase, Lexicon, TaskData
from tests.commands.running import json_output, refusal

CASES = Path(__file__).parents[1] / "cases" / "header"
NOTES = [(f"note {at} about a joint", "ab"[at % 2]) for at in range(8)]
SCORED = [(f"note {at} about a joint", at % 2) for at in range(8)]


@pytest.fixture
def saved(tmp_path):
    def saved(*rows):
        with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
        return tmp_path / "a.csv"

    return saved


def texts(source, **options):
    return [row.text for row in TaskData.load(source, **options).splits["train"].rows]


def test_an_unknown_header_of_a_glossary_is_asked_about(capfd):
    path = CASES / "unknown_header.csv"
    assert "line 1: no known header in (Medical condition, What it means" in refusal(capfd, "inspect", path)
    flags = ["--entity_column", "Medical condition", "--text_column", "What it means in plain English"]
    assert json_output(capfd, "inspect", path, *flags)["records"] == 4
    assert "no known header" in refusal(capfd, "inspect", CASES / "unknown_synonym_header.csv")


def test_an_unknown_header_of_synonyms_is_asked_about(capfd):
    said = refusal(capfd, "inspect", "--synonyms", CASES / "unknown_synonym_header.csv")
    assert "line 1: (Preferred, Alternative) may be a header or a row" in said


@pytest.mark.parametrize(
    "header", [("medical condition", "what it means in plain english"), ("Krankheit", "Was das im Alltag so bedeutet")]
)
def test_a_header_shows_by_its_words_or_by_its_form(saved, header):
    rows = [("apnea", "A pause in breathing."), ("gout", "A hot swollen toe."), ("flu", "A fever with a cough.")]
    with pytest.raises(InputError, match="line 1: no known header"):
        Lexicon.load(saved(header, *rows))
    assert len(Lexicon.load(saved(*rows))) == 3


def test_an_entry_that_is_called_like_a_column_is_no_header(saved):
    rows = [("disease", "An illness of the body."), ("gout", "A hot swollen toe."), ("flu", "A fever with a cough.")]
    assert [(record.entity, record.text) for record in Lexicon.load(saved(*rows)).records] == rows


def test_an_unknown_header_of_names_or_of_triples_is_asked_about(saved):
    path = saved(["Medication"], ["aspirin"], ["ibuprofen"], ["naproxen"])
    with pytest.raises(InputError, match="may be a header or a row; give --name_column"):
        KnowledgeBase.load(path)
    assert [len(KnowledgeBase.load(path, name_column=each).entities) for each in ("Medication", "1")] == [3, 4]
    path = saved(("Mittel", "Wirkung", "Leiden"), ("aspirin", "treats", "pain"), ("beer", "causes", "gout"))
    with pytest.raises(InputError, match="may be a header or a triple"):
        Graph.load(path)


def test_a_tasks_first_row_with_a_rare_label_is_asked_about_and_then_trains():
    path = CASES / "task_without_header.csv"
    with pytest.raises(InputError, match=r"line 1: \(A private first note .* may be a header or a row"):
        TaskData.load(path)
    found = texts(path, text_column="1", label_column="2")
    assert (len(found), found[0]) == (41, "A private first note about a rash")


@pytest.mark.parametrize(
    "rows",
    [
        [("rash", "skin"), *NOTES],
        [("my rash", "comment"), *NOTES],
        [("a long private note about a rash", "category"), *NOTES],
        [("rash", "unsure"), *SCORED],
        [("Notiz", "Thema"), *NOTES],
    ],
)
def test_only_known_names_make_a_tasks_header(saved, rows):
    with pytest.raises(InputError, match=r"line 1: .* may be a header or a row"):
        TaskData.load(saved(*rows))


@pytest.mark.parametrize("header", [("body", "Thema"), ("Notiz", "label"), ("tweet", "stars")])
def test_one_known_name_in_its_place_is_enough(saved, header):
    assert texts(saved(header, *NOTES)) == [text for text, _ in NOTES]


def test_a_first_row_with_a_usual_label_needs_no_flag(saved):
    assert texts(saved(("rash", "a"), *NOTES))[0] == "rash"
    assert texts(saved(("rash", "7"), *SCORED))[0] == "rash"


def test_column_numbers_do_not_make_a_class_of_a_header_above_numbers(saved):
    with pytest.raises(InputError, match="name the columns by these names"):
        TaskData.load(saved(("Notiz", "Sterne"), *SCORED), text_column="1", label_column="2")
    assert len(texts(saved(("Notiz", "Sterne"), *SCORED), text_column="Notiz", label_column="Sterne")) == 8


@pytest.mark.parametrize("first", [("A private first note about a rash", "skin"), ("rash", "a")])
def test_a_row_that_pandas_took_for_the_header_is_noticed(saved, first):
    with pytest.raises(InputError, match="may be a cell of the first row"):
        TaskData.load(pd.read_csv(saved(first, *NOTES)))


def test_nor_do_column_numbers_make_a_class_of_a_header_above_words(saved, tmp_path):
    numbers = {"text_column": "1", "label_column": "2"}
    with pytest.raises(InputError, match=r"\(utterance_text, gold\) may be a header or a row; name the columns"):
        TaskData.load(saved(("utterance_text", "gold"), *NOTES), **numbers)
    (tmp_path / "test.csv").write_text("rash,a\ntoe,b\nknee,b\n")
    assert len(TaskData.load(saved(*NOTES), None, tmp_path / "test.csv", **numbers).splits["test"].rows) == 3

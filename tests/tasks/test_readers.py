import gzip
import json

import pytest

from knowfuse import InputError
from knowfuse.knowledge.options import FileOptions
from knowfuse.tasks.readers import read_questions
from knowfuse.tasks.splits import read_splits
from tests.samples import shared_file


def read(source):
    return read_questions(source, FileOptions())


@pytest.fixture
def pubmedqa(tmp_path):
    records = {
        str(pmid): {"QUESTION": f"q{pmid}?", "CONTEXTS": ["a.", "b."], "LONG_ANSWER": "so yes", "final_decision": "yes"}
        for pmid in range(1, 7)
    }
    (tmp_path / "ori_pqal.json").write_text(json.dumps(records))
    (tmp_path / "test_ground_truth.json").write_text('{"2": "no", "5": "yes"}')
    return tmp_path / "ori_pqal.json", tmp_path / "test_ground_truth.json"


@pytest.mark.parametrize("given_as", [None, "validation", "test"])
def test_pubmedqas_test_questions_are_never_trained_on(pubmedqa, given_as):
    given = {"validation": None, "test": None, given_as: pubmedqa[1]}
    splits = read_splits(pubmedqa[0], given["validation"], given["test"], FileOptions())
    assert [row.id for row in splits["train"].rows] == ["1", "3", "4", "6"]
    assert list(splits) == ["train", given_as or "test"]
    assert [(row.text, row.context, row.label) for row in splits[given_as or "test"].rows] == [
        ("q2?", "a.\nb.", "no"),
        ("q5?", "a.\nb.", "yes"),
    ]


def test_that_holds_for_a_compressed_file_and_for_validation(pubmedqa):
    packed = pubmedqa[0].with_suffix(".json.gz")
    packed.write_bytes(gzip.compress(pubmedqa[0].read_bytes()))
    pubmedqa[0].unlink()
    splits = read_splits([{"question": "q?", "label": "no"}], packed, None, FileOptions())
    assert [[row.id for row in splits[name].rows] for name in ("validation", "test")] == [list("1346"), list("25")]


def test_the_hubs_pubmedqa_gives_its_passages_and_not_the_answers_beside_them():
    context = {"contexts": ["a.", "b."], "labels": ["AIM"], "reasoning_required_pred": list("yes")}
    questions = read([{"pubid": 1, "question": "q?", "context": context, "long_answer": "so", "final_decision": "yes"}])
    assert [(row.context, row.label) for row in questions.rows] == [("a.\nb.", "yes")]
    assert questions.summary()["ignored_columns"] == ["long_answer"]


def test_a_question_that_was_given_another_context_is_still_kept_out_of_training():
    rows = [
        {"n": 1, "id": id, "question": "q?", "context": context, "label": "no"} for id, context in ["1a", "2b", "1c"]
    ]
    assert [row.id for row in read_splits(rows[:2], None, rows[2:], FileOptions())["train"].rows] == ["2"]


def test_labels_without_their_questions_are_refused(pubmedqa):
    pubmedqa[0].unlink()
    with pytest.raises(InputError, match=r"holds only labels, and no ori_pqal\.json beside it has PMID 2"):
        read(pubmedqa[1])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"question": "q?", "options": {"A": "x", "B": "NA\\n\\""}, "answer_idx": "B"}'),
        ("a.jsonl", '{"question": "q?", "choices": ["x", "NA"], "answer": "na"}'),
        ("a.csv", "question,option2,option1,answer\nq?,NA,x,B\n"),
        ("a.csv", "A,B,question,label\nx,NA,q?,NA\n"),
        ("a.csv", "My exam\nQuestion;Option A;Option B;Answer\nq?;x;NA;b\n"),
    ],
)
def test_options_are_read_in_each_layout(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert [(row.text, row.options, row.label) for row in read(tmp_path / name).rows] == [("q?", ("x", "NA"), "2")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"question": "q?", "options": {"A": "x", "B": "y"}, "answer_idx": "E"}', "line 1: the answer 'E' is neither"),
        ('{"question": "q?", "options": {"A": "x", "B": ""}}', "none of them empty"),
        ('{"questions": [{"body": "q?", "type": "list"}]}', "no usable questions .not a yes/no question: 1"),
        ('{"question": "q?", "options": ["a", "", "c"], "answer": "B"}', "none of them empty"),
        ('{"question": {"0": "a?", "1": "b?"}, "label": {"0": "x", "1": "y"}}', "expected a row per question"),
        ('{"text": "a", "label": "b"}', "nor a table with the columns question"),
    ],
)
def test_faults_name_their_cause(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a.json")


def test_the_published_files_are_read_whole():
    splits = read_splits(shared_file("pubmedqa/ori_pqal.json"), None, None, FileOptions())
    assert [len(split.rows) for split in splits.values()] == [500, 500]
    assert sum(row.label == "yes" for row in splits["test"].rows) == 276

    bioasq = read([shared_file("bioasq/10B1_golden.json"), shared_file("bioasq/10B5_golden.json")])
    assert (bioasq.summary()["read"], len(bioasq.rows), sum(row.label == "yes" for row in bioasq.rows)) == (180, 51, 32)

    file = shared_file("medqa/phrases_no_exclude_test.jsonl")
    answers = [json.loads(line)["answer"] for line in file.read_bytes().splitlines()]
    rows = read(file).rows
    assert len(rows) == 1273
    assert all(
        row.options[int(row.label) - 1].split()[0] == answer.split()[0]
        for row, answer in zip(rows, answers, strict=True)
    )
    assert not any(option.endswith('\n"') for row in rows for option in row.options)

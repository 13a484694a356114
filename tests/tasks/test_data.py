from collections import Counter

import pytest

from knowfuse import InputError, TaskData
from tests.tasks.rows import PASSAGES, REVIEWS


def test_a_label_that_only_validation_has_counts():
    data = TaskData.load(REVIEWS[3:], [*REVIEWS[:3], {"text": "new", "label": 7}, {"text": "none", "label": None}])
    validation = data.summary()["validation"]
    assert (validation["used"], validation["out_of_reach"], validation["skipped"]) == (4, 1, {"no label": 1})


def test_a_validation_file_with_no_labels_is_sent_to_predict():
    with pytest.raises(InputError, match="`knowfuse predict` labels a file that has none"):
        TaskData.load(REVIEWS, [{"text": "new", "label": ""}])


def test_questions_on_one_passage_are_split_off_together():
    rows = [{**row, "question": question} for row in PASSAGES for question in ("a?", "b?", "c?")]
    train, validation = TaskData.load(rows).with_split_off("validation", 0.25, 1).splits.values()
    assert len(validation.rows) == len(rows) / 4
    assert not {row.pair for row in train.rows} & {row.pair for row in validation.rows}


def test_a_share_of_the_rows_keeps_the_classes_and_is_part_of_a_larger_share():
    data = TaskData.load(REVIEWS)
    small, large = (data.with_fewer(fraction, None, 1).splits["train"].rows for fraction in (0.25, 0.5))
    assert Counter(row.label for row in small) == {"0": 12, "1": 6}
    assert set(small) < set(large) and len(data.splits["train"].rows) == len(REVIEWS)
    assert set(small) != set(data.with_fewer(0.25, None, 2).splits["train"].rows)


def test_the_terms_of_rows_that_leave_training_are_no_candidates():
    data = TaskData.load([{"text": f"mention {at}", "terms": f"term {at}"} for at in range(20)])
    data = data.with_split_off("test", 0.2, 1).with_fewer(0.5, None, 1)
    assert data.task.labels == sorted(row.label[0] for row in data.splits["train"].rows)
    assert data.summary()["test"]["out_of_reach"] == 4


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([[[0, 2, "drug"]]] * 3, "3 of 3 entities end inside a word"),
        (["O", "B-drug", "O"], "the labels are entity tags"),
        (["a", "b", "a | b"], "is several labels"),
    ],
)
def test_labels_that_would_teach_another_task_than_was_meant_are_refused(labels, cause):
    with pytest.raises(InputError, match=cause):
        TaskData.load([{"text": f"mud {at}", "label": label} for at, label in enumerate(labels)])

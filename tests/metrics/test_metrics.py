import socket

import evaluate
import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import precision_recall_fscore_support

from knowfuse import metrics


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a metric used the network"))


def scores(name, predictions, references):
    module = metrics.load(name)
    assert isinstance(module, evaluate.EvaluationModule)
    return module.compute(predictions=predictions, references=references)


def test_macro_scores_by_hand():
    assert scores("classification", list("aaabb"), list("aabbc")) == pytest.approx(
        {"accuracy": 3 / 5, "precision": (2 / 3 + 1 / 2) / 3, "recall": 1.5 / 3, "f1": (0.8 + 0.5) / 3}
    )


def test_similarity_by_hand():
    # The ranks differ by 0, 1, 1 and 0: 1 - 6 * 2 / (4 * 15).
    assert scores("similarity", [0.2, 2.4, 1.6, 4.4], [0, 1, 2, 5]) == pytest.approx({"spearman": 0.8, "accuracy": 0.5})
    assert scores("similarity", [1, 1], [0, 1]) == {"spearman": 0, "accuracy": 0.5}


def test_sets_by_hand():
    # 2 hits among 3 distinct predictions and 5 references.
    given = scores("sets", [[], ["a", "a", "b"], ["c"]], [["x"], ["a"], ["c", "d", "b"]])
    assert given == pytest.approx({"precision": 2 / 3, "recall": 2 / 5, "f1": 0.5})
    assert scores("sets", [[]], [[]]) == {"precision": 0, "recall": 0, "f1": 0}


@pytest.mark.parametrize(
    ("rules", "prediction", "answers", "exact", "f1"),
    [
        ("squad", "The Cat!", ["a dog", "cat"], 1, 1),
        ("squad", "red big cat", ["big red dog house"], 0, 4 / 7),
        ("squad", "", [], 1, 1),
        ("squad", "cat", [], 0, 0),
        ("squad", "", ["cat"], 0, 0),
        ("cmrc", "《村雨城》。", ["村雨城"], 1, 1),
        ("cmrc", "谜之村雨城", ["村雨", "雨城模式"], 0, 4 / 7),
        # Only the longest run counts, and not the four shared characters.
        ("cmrc", "上海和北京", ["北京与上海"], 0, 0.4),
        # The hyphen goes, and the letters around it are one token.
        ("cmrc", "ω-Force", ["光荣和ωforce"], 0, 0.4),
        ("cmrc", "3.5米", ["1,000米(约3.5)"], 0, 0.25),
    ],
)
def test_answers_by_hand(rules, prediction, answers, exact, f1):
    assert scores(rules, [prediction], [answers]) == pytest.approx({"exact_match": exact, "f1": f1})


def test_answers_are_a_mean_over_the_questions_and_batches_add_up():
    module = metrics.load("cmrc")
    module.add_batch(predictions=["北京", "上"], references=[["北京"], ["上海"]])
    module.add(prediction="广州", reference=["深圳"])
    assert module.compute() == pytest.approx({"exact_match": 1 / 3, "f1": (1 + 2 / 3) / 3})


@pytest.mark.parametrize("seed", range(5))
def test_they_equal_scikit_learn_and_scipy(seed):
    predictions, references = np.random.default_rng(seed).integers(9, size=(2, 20))
    given = scores("classification", predictions.astype(str).tolist(), references.astype(str).tolist())
    expected = precision_recall_fscore_support(references, predictions, average="macro", zero_division=0)[:3]
    assert [given[name] for name in ("precision", "recall", "f1")] == pytest.approx(expected)
    spearman = spearmanr(predictions, references).statistic
    assert scores("similarity", predictions, references)["spearman"] == pytest.approx(spearman)

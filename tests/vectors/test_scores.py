from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from scipy.stats import spearmanr

from knowfuse import InputError
from knowfuse.vectors import TestSets, Vectors
from knowfuse.vectors.pairs import Pairs
from knowfuse.vectors.scores.held_out import _measures
from knowfuse.vectors.scores.rows import chance_of, reciprocal_ranks, score
from knowfuse.vectors.table import unit

pytestmark = pytest.mark.any_version


def rated(content, **options):
    Path("rated.txt").write_text(content, newline="")
    return TestSets.load("rated.txt", **options)


def test_similarity_is_spearman_on_the_covered_pairs(words):
    pairs = np.random.default_rng(0).choice(words.keys, (40, 2))
    ratings = np.arange(40) // 3
    lines = [f"{a.upper()} {b} {rating}\n" for (a, b), rating in zip(pairs, ratings, strict=True)]
    (found,) = rated("".join(lines) + "bird0 unheard 5\n").scores(words)
    expected = spearmanr([unit(words[a]) @ unit(words[b]) for a, b in pairs], ratings).statistic
    assert (found["n"], found["total"], found["after"]) == (40, 41, pytest.approx(expected))


@pytest.mark.parametrize(
    "content",
    [
        "a b 1.5\nc d 2\n",
        "word1\tword2\tPOS\tSimLex999\tconc\r\na\tb\tN\t1.5\t9\r\nc\td\tV\t2\t8\r\n",
        "# from a study\na\tb\tV\t1,5\nc\td\tV\t2\n",
        "Word 1,Word 2,Human (mean),1,2\na,b,1.5,1,2\nc,d,2,2,2\n",
        "A study\n\nscore\tword1\tword2\n1.5\ta\tb\n2\tc\td\n",
        "id,first,second,rating\n1,a,b,1.5\n2,c,d,2\n",
    ],
)
def test_the_ratings_are_found(content):
    (found,) = rated(content).sets
    assert (found.questions, found.ratings.tolist()) == ([["a", "b"], ["c", "d"]], [1.5, 2])


def test_a_first_pair_that_reads_like_a_header_is_kept():
    assert len(rated("mean average 9.5\nc d 2\n").sets[0].questions) == 2


def test_ratings_that_are_unclear_or_missing_are_refused():
    with pytest.raises(InputError, match="--score_column: column 3, column 4"):
        rated("a b 1 2\n")
    assert rated("a b 1 2\n", score_column="4").sets[0].ratings.tolist() == [2]
    with pytest.raises(InputError, match="line 3: expected two words and their rating"):
        rated("a b 1\nc d 2\ne f ?\n")


def test_analogies_equal_gensims():
    random = np.random.default_rng(0)
    keys = [f"w{at}" for at in range(12)]
    questions = [" ".join(random.choice(keys, 4, replace=False)) for _ in range(200)]
    Path("questions.txt").write_text("\n".join([": one", *questions, "w1 w2 w3 unheard"]))
    (keyed := KeyedVectors(4)).add_vectors(keys, random.normal(size=(12, 4)))
    (found,) = TestSets.load(analogies="questions.txt").scores(Vectors.load(keyed))
    assert (found["n"], found["total"]) == (200, 201)
    assert 0 < found["after"] == pytest.approx(keyed.evaluate_word_analogies("questions.txt")[0])


def test_a_questions_word_in_another_case_is_no_answer():
    vectors = Vectors.load({"man": [1, 0], "king": [1, 1], "woman": [1, 0.1], "King": [1, 1.1], "queen": [1, 2]})
    Path("questions.txt").write_text("man king woman queen")
    assert TestSets.load(analogies="questions.txt").scores(vectors)[0]["after"] == 1


def test_ties_share_their_rank():
    scores = np.array([[3, 1, 2], [1, 1, 1], [1, -np.inf, 0]])
    assert reciprocal_ranks(scores, np.array([2, 0, 2])).tolist() == [1 / 2, 1 / 2, 1 / 2]
    assert chance_of(3) == pytest.approx((1 + 1 / 2 + 1 / 3) / 3)


def test_the_interval_is_that_of_the_paired_difference():
    before = np.random.default_rng(0).random(50)
    assert score("a", "auc", before, before + 0.01)["gain_interval"] == pytest.approx([0.01, 0.01])
    assert score("a", "auc", before[:5], before[:5])["gain_interval"] is None


def test_held_out_scores_are_1_for_right_vectors_and_a_half_for_equal_ones():
    def pairs(synonyms, antonyms, triples, categories):
        return Pairs(*map(np.array, (synonyms, antonyms, triples, categories)), ["r"], [])

    trained = pairs([[0, 1]], [[0, 2]], [[0, 0, 1]], [[0, 0], [2, 1]])
    held = pairs([[2, 3]], [[1, 3]], [[2, 0, 3]], [[1, 0], [3, 1]])
    right, equal = np.array([[1, 0], [1, 0.1], [-1, 0], [-1, 0.1]]), np.ones((4, 2))
    found = {name: (measure(right).mean(), measure(equal).mean()) for name, measure in _measures(trained, held)}
    assert list(found.values()) == [pytest.approx((1, 0.5), abs=1e-6)] * 5

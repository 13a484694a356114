import numpy as np
import pytest

from knowfuse import Attribute, Sense
from knowfuse.methods.long_answer.baselines import baseline_scores
from knowfuse.methods.ranking import Outcome


@pytest.mark.parametrize(
    ("scores", "right", "hit", "rank"),
    [([3, 2, 1], 0, 1, 1), ([3, 2, 1], 2, 0, 3), ([0, 0, 0, 0], 0, 0.25, 2.5), ([5, 1, 1], 1, 0, 2.5)],
)
def test_ties_count_as_a_fair_draw(scores, right, hit, rank):
    outcome = Outcome.of(np.array(scores), right)
    assert (outcome.hit, outcome.rank) == (hit, rank)


def test_senses_are_counted_per_word_and_matched_with_their_sentences():
    train = [Sense("bat", "club", "swing it"), Sense("bat", "club", "hit it"), Sense("bat", "animal", "dark cave")]
    train += [Sense("dog", "animal", "woof")] * 5
    (scores,) = baseline_scores("sense", train, [(Sense("bat", "animal", "a dark cave club"), ["animal", "club"])])
    assert scores["most_frequent"].tolist() == [1, 2]
    assert (scores["name_overlap"].argmax(), scores["text_overlap"].argmax()) == (1, 0)


def test_the_baselines_do_not_see_the_hidden_name_either():
    (scores,) = baseline_scores("entity", [], [(Attribute("gout", "definition", "gout is not flu"), ["flu", "gout"])])
    assert scores["name_overlap"].argmax() == 0

from collections import Counter
from random import Random

import numpy as np
import pytest

from knowfuse import KnowledgeBase
from knowfuse.knowledge.entities import Facts, Negatives


@pytest.mark.parametrize("seed", range(10))
def test_no_negative_is_true_in_any_split_direction_or_spelling(seed):
    random = Random(seed)
    rows = [
        {
            "head": f"e{head}",
            "relation": random.choice("rs"),
            "tail": f"e{tail}",
            "split": random.choice(["train", "test"]),
        }
        for head, tail in (random.sample(range(16), 2) for _ in range(40))
    ]
    knowledge = KnowledgeBase.load(rows, [{"id": f"e{at}", "name": "nN"[at % 2] + str(at % 13)} for at in range(16)])
    true = np.concatenate([knowledge.triples, knowledge.set_aside["test"]])
    pairs = {frozenset([head.lower(), tail.lower()]) for head, _, tail in knowledge.in_words(true)}
    negatives = Negatives(knowledge, Facts(knowledge.triples[::2], 16), np.zeros(len(knowledge.entities)))
    for triple in true.tolist():
        wrong = negatives.triples(triple, 3, random)
        assert len(set(wrong)) == len(wrong) > 0
        assert all(sum(np.equal(each, triple)) == 2 and each[1] == triple[1] for each in wrong)
        assert (
            not {frozenset([head.lower(), tail.lower()]) for head, _, tail in knowledge.in_words(np.array(wrong))}
            & pairs
        )


def test_entities_are_drawn_by_type_and_frequency_and_never_share_a_wording():
    rows = [
        {"name": "a0", "type": "x", "aliases": "same", "description": "one"},
        {"name": "a1", "type": "x", "aliases": "Same"},
        {"name": "a2", "type": "x", "description": "one"},
        *({"name": f"a{at}", "type": "x"} for at in (3, 4, 5)),
        {"name": "b", "type": "y"},
    ]
    knowledge, random = KnowledgeBase.load(rows), Random(0)
    negatives = Negatives(knowledge, Facts(knowledge.triples, 7), np.array([1, 1, 1, 6, 2, 0, 9.0]))
    drawn = Counter(negatives.entities([0], 1, random, of_type=0)[0] for _ in range(2000))
    assert drawn == pytest.approx({3: 1500, 4: 500}, abs=60)
    assert sorted(negatives.entities([0], 9, random, of_type=0)) == [3, 4, 5]
    assert negatives.entities([6], 1, random, of_type=1) == []

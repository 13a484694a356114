import numpy as np
import pytest

from knowfuse import Graph
from knowfuse.methods.adapter_fusion.probe import Ranker, TailCounts, combined, figures

# Entities a to f are 0 to 5.
GRAPH = Graph.load(
    [{"head": head, "relation": "r", "tail": tail} for head, tail in ["ab", "ac", "db", "dc", "eb", "ef"]]
)


def test_other_right_tails_do_not_count_and_unscored_entities_come_last():
    ranker, candidates, scores = Ranker(GRAPH), np.array([1, 2, 3, 4]), np.array([9, 5, 7, 5])
    assert ranker.place(np.array([0, 0, 2]), candidates, scores) == (1, 2)
    assert ranker.place(np.array([4, 0, 5]), candidates, scores) == (3, 2)


def test_a_tie_scores_what_a_fair_draw_would():
    assert figures([(0, 1), (1, 2)]) == pytest.approx(
        {"mrr": (1 + (1 / 2 + 1 / 3) / 2) / 2, "hits_at_1": 0.5, "hits_at_10": 1}
    )
    assert figures([(8, 4)])["hits_at_10"] == 0.5


def test_the_baseline_ranks_tails_by_their_frequency_in_training():
    held_out, trained = GRAPH.triples[[1]], GRAPH.triples[[0, 2, 3, 4, 5]]
    # b is a right tail too, and so filtered; c ties with f.
    assert Ranker(GRAPH).by_frequency(held_out, TailCounts(trained))["mrr"] == pytest.approx(0.75)


def test_groups_count_by_their_triples_and_the_best_baseline_is_reported():
    def probe(n, **mrr):
        scores = {name: {"mrr": each, "hits_at_1": 0, "hits_at_10": 0} for name, each in mrr.items()}
        return {"n": n, "tail_never_trained": 1, "figures": scores}

    total = combined([probe(3, x=0.4, y=0.1, before=0, after=1), probe(1, x=0, y=0.5, before=0, after=0.2)])
    assert [total[key] for key in ("n", "baseline", "after")] == pytest.approx([4, 0.3, 0.8])

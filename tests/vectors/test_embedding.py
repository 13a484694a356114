import numpy as np
import pytest

from knowfuse import KnowledgeBase
from knowfuse.vectors import embed
from knowfuse.vectors.embedding import _split
from knowfuse.vectors.options import GRAPH_MODELS, EmbedOptions
from knowfuse.vectors.pairs import pair_keys
from tests.samples import write_csv
from tests.vectors.samples import TRIPLES, knowledge

pytestmark = pytest.mark.any_version
EPOCHS = {"transr": 3}


@pytest.mark.parametrize("method", GRAPH_MODELS)
def test_each_model_beats_frequency_and_gives_every_entity_a_vector(method):
    graph = knowledge()
    vectors = embed(graph, method=method, size=16, probe_fraction=0.2, batch_size=100, epochs=EPOCHS.get(method, 40))
    mrr = vectors.report["scores"][0]
    assert mrr["after"] > mrr["baseline"]
    # TransR starts from TransE's result.
    assert (mrr["before"] > mrr["baseline"]) == (method == "transr")
    assert vectors.keys == [
        *(f"ENTITY/{id}" for id in graph.entities["id"].to_pylist()),
        "RELATION/is a",
        "RELATION/lives in",
    ]


def test_the_score_is_the_filtered_rank_by_the_saved_vectors(tmp_path):
    test = [TRIPLES[0], TRIPLES[51], {**TRIPLES[0], "head": "a stranger"}]
    files = (
        write_csv(tmp_path / "train.csv", [row for row in TRIPLES if row not in test]),
        write_csv(tmp_path / "test.csv", test),
    )
    vectors, again = (embed(KnowledgeBase.load(*files), size=8, epochs=2) for _ in range(2))
    names, ranks = [key.removeprefix("ENTITY/") for key in vectors.keys[:-2]], []

    def distance(row):
        head, tail = (vectors[f"ENTITY/{row[end]}"] for end in ("head", "tail"))
        return np.abs(head + vectors[f"RELATION/{row['relation']}"] - tail).sum()

    for row, end in ((row, end) for row in test[:2] for end in ("head", "tail")):
        rivals = [rival for name in names if (rival := {**row, end: name}) not in TRIPLES]
        ranks.append(1 + sum(distance(rival) < distance(row) for rival in rivals))
    mrr = vectors.report["scores"][0]
    assert (mrr["name"], mrr["n"], mrr["total"]) == ("test triples", 2, 3)
    assert mrr["after"] == pytest.approx(np.mean(1 / np.array(ranks)))
    assert np.array_equal(vectors.matrix, again.matrix)


def test_a_held_out_triple_takes_its_inverse_along():
    inverse = [{"head": row["tail"], "relation": f"not {row['relation']}", "tail": row["head"]} for row in TRIPLES]
    trained, tests = _split(KnowledgeBase.load(TRIPLES + inverse), EmbedOptions(probe_fraction=0.2))
    assert len(held := tests["held-out triples"]) == 2 * len(TRIPLES) // 5
    assert not set(pair_keys(trained)) & set(pair_keys(held))

from dataclasses import replace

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
FEW = {"size": 8, "epochs": 2, "batch_size": 50, "probe_fraction": 0}


@pytest.mark.parametrize("method", GRAPH_MODELS)
def test_each_model_beats_frequency_and_gives_every_entity_a_vector(method):
    graph = knowledge()
    vectors = embed(graph, method=method, size=16, probe_fraction=0.2, batch_size=100, epochs=EPOCHS.get(method, 40))
    mrr = vectors.report["scores"][0]
    assert mrr["after"] > mrr["baseline"]
    # TransR starts from TransE's result.
    assert mrr["before"] > mrr["baseline"] if method == "transr" else mrr["before"] is None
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
    assert (mrr["name"], mrr["n"], mrr["total"], mrr["model"]) == ("test triples", 2, 3, "saved")
    assert mrr["after"] == pytest.approx(np.mean(1 / np.array(ranks)))
    assert np.array_equal(vectors.matrix, again.matrix)


def test_the_saved_vectors_are_fitted_to_the_held_out_triples_too():
    scored, whole = (embed(knowledge(), **FEW | {"probe_fraction": each}) for each in (0.2, 0))
    assert {each["model"] for each in scored.report["scores"]} == {"before_held_out"}
    trial = embed(replace(knowledge(), triples=_split(knowledge(), EmbedOptions(probe_fraction=0.2))[0]), **FEW)
    assert np.array_equal(scored.matrix, whole.matrix)
    assert not np.allclose(scored.matrix, trial.matrix)


def test_a_test_triple_whose_inverse_is_stated_is_found_by_a_lookup(tmp_path):
    inverse = [{"head": row["tail"], "relation": row["relation"], "tail": row["head"]} for row in TRIPLES]
    files = write_csv(tmp_path / "train.csv", TRIPLES + inverse[12:]), write_csv(tmp_path / "test.csv", inverse[:12])
    mrr = embed(KnowledgeBase.load(*files), **FEW).report["scores"][0]
    assert (mrr["to_beat"], mrr["baseline"], mrr["gain_interval"][1] < 0) == ("lookup", 1, True)


def test_a_held_out_triple_takes_its_inverse_along():
    inverse = [{"head": row["tail"], "relation": f"not {row['relation']}", "tail": row["head"]} for row in TRIPLES]
    trained, tests = _split(KnowledgeBase.load(TRIPLES + inverse), EmbedOptions(probe_fraction=0.2))
    assert len(held := tests["held-out triples"]) == 2 * len(TRIPLES) // 5
    assert not set(pair_keys(trained)) & set(pair_keys(held))

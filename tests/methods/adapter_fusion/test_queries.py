import json
from pathlib import Path

import pytest

from knowfuse import Graph
from knowfuse.methods.adapter_fusion.queries import TailExamples
from tests.samples import FILLERS, TRIPLES


def test_lengths_are_known_without_building_the_examples(graph_run):
    graph = Graph.load(TRIPLES)
    examples = TailExamples(graph, graph.triples, graph_run.builder, False, 0)
    assert examples.lengths == [len(each.input_ids) for each in examples]
    assert [examples.tails[label] for each in examples for label in each.labels] == graph.triples[:, 2].tolist()


@pytest.mark.any_version
def test_one_group_takes_140_000_tails(make_graph_trainer):
    rows = [{"head": f"{FILLERS[0]} {at // 10}", "relation": "treat", "tail": f"mud {at}"} for at in range(140_000)]
    settings = {"num_groups": 1, "probe_fraction": 0, "per_device_eval_batch_size": 2048}
    trainer = make_graph_trainer(rows, **settings)
    (adapter,) = trainer.infuse()["adapters"]
    assert (adapter["tails"], adapter["steps"]) == (140_000, 3)
    (table,) = Path(trainer.args.output_dir).glob("adapters/*/tails.json")
    assert len(json.loads(table.read_bytes())["tails"]) == 140_000

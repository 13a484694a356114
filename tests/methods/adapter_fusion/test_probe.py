import numpy as np
import pytest
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

from knowfuse import Graph
from knowfuse.methods.adapter_fusion import baselines
from knowfuse.methods.adapter_fusion.baselines import BackboneRanker, Lookup
from knowfuse.methods.adapter_fusion.probe import Ranker, Ranking, as_places, figures
from knowfuse.methods.untouched import Untouched

# Entities a to f are 0 to 5.
GRAPH = Graph.load(
    [{"head": head, "relation": "r", "tail": tail} for head, tail in ["ab", "ac", "db", "dc", "eb", "ef"]]
)


def test_other_right_tails_do_not_count_and_unscored_entities_come_last():
    ranker, candidates, scores = Ranker(GRAPH), np.array([1, 2, 3, 4]), np.array([9, 5, 7, 5])
    assert ranker.place(np.array([0, 0, 2]), candidates, scores) == (1, 2)
    assert ranker.place(np.array([4, 0, 5]), candidates, scores) == (3, 2)


def test_a_tie_scores_what_a_fair_draw_would():
    assert figures(as_places([(0, 1), (1, 2)])) == pytest.approx(
        {"mrr": (1 + (1 / 2 + 1 / 3) / 2) / 2, "hits_at_1": 0.5, "hits_at_10": 1}
    )
    assert figures(as_places([(8, 4)]))["hits_at_10"] == 0.5


def test_the_baseline_ranks_tails_by_their_frequency_in_training():
    held_out, trained = GRAPH.triples[[1]], GRAPH.triples[[0, 2, 3, 4, 5]]
    # b is a right tail too, and so filtered; c ties with f.
    places = Lookup([trained], Ranker(GRAPH)).places([held_out])
    assert figures(places["frequency_in_graph"])["mrr"] == pytest.approx(0.75)


def test_a_lookup_finds_stated_triples_and_those_whose_inverse_is_stated():
    graph = Graph.load([{"head": head, "relation": "r", "tail": tail} for head, tail in ["ab", "ba", "cd", "ed", "ec"]])
    lookup = Lookup([graph.triples[1:]], Ranker(graph))
    places = lookup.places([graph.triples])
    assert figures(places["lookup"])["mrr"] == pytest.approx(1)
    assert places["frequency_in_graph"][0, 0] == 3


def test_groups_count_by_their_triples_and_the_gain_is_over_the_best_baseline():
    def ranks(*each):
        return as_places([(rank - 1, 1) for rank in each])

    no_model, backbone = {"x": ranks(2, 2, 2, 4), "y": ranks(4, 4, 4, 1)}, {"z": ranks(1, 1, 4, 4)}
    owners = np.array([0, 0, 0, 1])
    ranking = Ranking(GRAPH.triples[:4], owners, owners == 0, ranks(1, 1, 1, 2), no_model, backbone, "saved")
    total, second = ranking.report(), ranking.report(1)
    assert [total[key] for key in ("n", "baseline", "before", "after")] == pytest.approx([4, 0.4375, 0.625, 0.875])
    assert (total["to_beat"], total["gain"]["value"], total["tail_never_trained"]) == ("z", pytest.approx(0.25), 1)
    assert (second["to_beat"], second["gain"]["value"]) == ("y", pytest.approx(-0.5))


@torch.no_grad()
def test_the_backbones_figures_are_the_best_of_its_ordinary_uses(graph_run, tiny_bert):
    """Worked out with the stock model, for each way to ask, with and without keeping to the relation's tails."""
    model, tokenizer = AutoModelForMaskedLM.from_pretrained(tiny_bert), AutoTokenizer.from_pretrained(tiny_bert)
    graph, groups = graph_run.graph, graph_run.groups.values()
    names, facts = graph.names(np.arange(len(graph.entities))), graph.in_words(graph.triples)
    trained = graph.in_words(np.concatenate([group.triples for group in groups]))

    def embedded(text):
        return torch.nn.functional.normalize(model.bert(**tokenizer(text, return_tensors="pt"))[0].mean(1))[0]

    def filled(text):
        log_probabilities = model(**tokenizer(text, return_tensors="pt")).logits[0, -3].log_softmax(0)
        return torch.stack([log_probabilities[tokenizer(name).input_ids[1:-1]].mean() for name in names])

    def mrr(score, keeps_to_known):
        ranks = []
        for head, relation, tail in graph.in_words(np.concatenate([group.probes["held_out"] for group in groups])):
            known = {each for _, by, each in trained if by == relation} if keeps_to_known else ()
            order = {
                name: (name in known, own) for name, own in zip(names, score(head, relation).tolist(), strict=True)
            }
            wrong = [name for name in names if name != head and (head, relation, name) not in facts]
            ranks.append(1 + sum(order[name] > order[tail] for name in wrong))
        return np.mean(1 / np.array(ranks))

    vectors = torch.stack(list(map(embedded, names)))
    uses = {
        "backbone_as_embedder": [lambda h, r: vectors @ embedded(h), lambda h, r: vectors @ embedded(f"{h} {r}")],
        "backbone_as_mask_filler": [lambda h, r: filled(f"{h} {r} [MASK].")],
    }
    probe = graph_run.report["probe"]
    for use, ways in uses.items():
        assert probe["baselines"][use] == pytest.approx(max(mrr(way, known) for way in ways for known in (0, 1)))
    assert probe["before"] == max(probe["baselines"][use] for use in uses)


def test_in_a_large_graph_the_backbone_reads_only_a_sample_of_the_names(make_graph_trainer, monkeypatch):
    trainer = make_graph_trainer()
    graph, lookup = trainer.graph, Lookup([trainer.graph.triples[:1]], Ranker(trainer.graph))

    def rivals_above(most):
        monkeypatch.setattr(baselines, "MOST_RIVALS", most)
        ranker = BackboneRanker(Untouched(trainer.backbone), graph, trainer.builder, False)
        return len(ranker.rivals), ranker.places(graph.triples, lookup)["backbone_as_embedder"][:, 0].mean()

    (_, exact), (read, estimated) = rivals_above(1000), rivals_above(29)
    assert (read, estimated) == (29, pytest.approx(exact, rel=0.25))

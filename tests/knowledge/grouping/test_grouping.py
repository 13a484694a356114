import random
import sys

import numpy as np
import pytest

from knowfuse import Graph, Grouping, GroupingOptions, InputError
from knowfuse.knowledge.graphs.parts import SemanticNetwork
from knowfuse.knowledge.grouping import partitions
from knowfuse.knowledge.grouping.collections import collections_of
from knowfuse.knowledge.grouping.selection import select
from tests.samples import TRIPLES


def group(graph, **options):
    return Grouping(graph, GroupingOptions(**options))


def random_graph(seed, size=60, count=400):
    """Entities with several types, namesakes, and each relation with its inverse."""
    draw = random.Random(seed)
    pairs = [(draw.randrange(size), draw.choice("aaabbc"), draw.randrange(size)) for _ in range(count)]
    triples = [{"head": h, "relation": r, "tail": t} for h, r, t in pairs]
    triples += [{"head": t, "relation": f"inverse {r}", "tail": h} for h, r, t in pairs]
    nodes = [
        {"id": at, "name": f"name {at % 50}", "type": kind} for at in range(size) for kind in draw.sample("AAABBCD", 2)
    ]
    return triples, nodes


@pytest.mark.parametrize("seed", range(12))
def test_no_triple_is_lost_or_used_twice_and_none_gives_a_held_out_one_away(seed):
    draw, (triples, nodes) = random.Random(seed), random_graph(seed)
    options = {
        **draw.choice([{"num_groups": 4}, {"partition": "type"}, {"partition": "collection"}]),
        **draw.choice(
            [{}, {"selection": "merge", "min_entities": 18}, {"selection": "discard", "min_entities": "mean"}]
        ),
        **draw.choice([{}, {"top_relations": 4}, {"train_fraction": 0.5}]),
    }
    graph = Graph.load(triples, nodes)
    grouping = group(graph, probe_fraction=0.1, seed=seed, **options)
    counts = grouping.summary()["triples"]
    trained = np.concatenate([each.triples for each in grouping.groups])
    held_out = np.concatenate([each.probes["held_out"] for each in grouping.groups])
    assert sum(counts.values()) == len(graph)
    assert min(counts.values()) >= 0
    assert (counts["trained"], counts["held_out"]) == (len(np.unique(trained, axis=0)), len(held_out))
    assert len(held_out)
    pairs = [{frozenset(triple[::2]) for triple in graph.in_words(each)} for each in (trained, held_out)]
    assert not pairs[0] & pairs[1]

    draw.shuffle(triples), draw.shuffle(nodes)
    assert group(Graph.load(triples, nodes), probe_fraction=0.1, seed=seed, **options).summary() == grouping.summary()


def test_a_triple_goes_with_its_head_and_a_type_of_tails_gets_no_adapter():
    graph = Graph.load(TRIPLES)
    grouping = group(graph, probe_fraction=0)
    for each in grouping.groups:
        assert set(graph.in_words(each.triples)) == {
            (row["head"], row["relation"], row["tail"]) for row in TRIPLES if row["head_type"] == each.name
        }
    fates = {each["name"]: (each["entities"], each["fate"]) for each in grouping.summary()["groups"]}
    assert fates == {
        "Drug": (27, "kept"),
        "Disease": (24, "kept"),
        "Sign": (4, "only tails"),
        "Organ": (3, "only tails"),
    }
    kept = group(graph, keep_groups=["drug"]).summary()
    assert (kept["adapters"], kept["entities_kept"], kept["triples_kept"]) == (["Drug"], 31 / 58, 0.5)


def test_metis_finds_the_communities_and_balances_them():
    cliques = [
        {"head": f"{at}-{a}", "relation": "r", "tail": f"{at}-{b}"}
        for at in range(3)
        for a in range(8)
        for b in range(a)
    ]
    graph = Graph.load([*cliques, {"head": "0-0", "relation": "r", "tail": "1-0"}])
    parts = group(graph, num_groups=3).partition.group_of.reshape(3, 8)
    assert sorted(map(set, parts.tolist()), key=min) == [{0}, {1}, {2}]


def test_without_pymetis_only_a_metis_partition_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "pymetis", None)
    # Four trees, whose entities are interleaved by name.
    trees = [
        {"head": f"{at}-{tree}", "relation": "is a", "tail": f"{at // 3}-{tree}"}
        for tree in range(4)
        for at in range(1, 100)
    ]
    graph = Graph.load(trees)
    grouping = group(graph, probe_fraction=0)
    parts = grouping.partition.group_of.reshape(100, 4).T
    assert sorted(map(set, parts.tolist()), key=min) == [{0}, {1}, {2}, {3}]
    assert (grouping.summary()["partition"], grouping.summary()["triples_kept"]) == ("depth-first", 1)
    with pytest.raises(InputError, match="--partition metis needs pymetis"):
        group(graph, partition="metis")


def test_one_type_for_all_entities_is_no_partition():
    chain = [{"head": f"e{at}", "relation": "r", "tail": f"e{at + 1}"} for at in range(300)]
    graph = Graph.load(chain, [{"id": f"e{at}", "type": "term"} for at in range(301)])
    assert (graph.types, len(group(graph, selection="merge", min_entities=10).groups)) == (["term"], 3)


def test_metis_cuts_without_the_held_out_edges(monkeypatch):
    cut_along = []
    monkeypatch.setattr(partitions, "_cut", lambda edges, size, *_: cut_along.append(edges) or np.arange(size) % 2)
    grouping = group(Graph.load(TRIPLES), num_groups=2, probe_fraction=0.2)
    trained = np.concatenate([each.triples for each in grouping.groups])
    assert len(trained) < len(TRIPLES)
    assert sorted(cut_along[0].tolist()) == sorted(trained[:, ::2].tolist())


def test_an_entity_with_several_types_goes_to_the_majority_then_to_the_smaller_group(tmp_path):
    (tmp_path / "groups.csv").write_text("Type,Group\na1,A\nA2,A\nb,B\n")
    types = {"w": ["a1"], "x": ["a1", "a2", "b"], "y": ["a1", "b"], "z": ["c"]}
    graph = Graph.load(
        [{"head": name, "relation": "r", "tail": "zz"} for name in types],
        [{"entity": name, "type": kinds} for name, kinds in types.items()],
    )
    cut = group(graph, type_groups_file=str(tmp_path / "groups.csv")).partition
    assert [cut.names[at] for at in cut.group_of] == ["A", "A", "B", "unlisted", "untyped"]


def test_collections_are_related_types_with_the_same_relations():
    relations = {"thing": "a", "stuff": "a", "drug": "ab", "food": "ab", "pill": "abc", "event": "x", "far": "ab"}
    parents = {"stuff": "thing", "drug": "stuff", "food": "stuff", "pill": "food", "far": "event"}
    network = SemanticNetwork({name: frozenset(each) for name, each in relations.items()}, parents)
    assert collections_of(network) == (
        {
            "thing": "thing",
            "stuff": "thing",
            "drug": "drug",
            "food": "drug",
            "pill": "pill",
            "event": "event",
            "far": "far",
        },
        {"drug": "thing", "pill": "drug", "far": "event"},
    )


SIZES = {"big": 3000, "mid": 1000, "leaf": 600, "twig": 500, "odd": 10, "end": 20}


@pytest.mark.parametrize(
    ("options", "parents", "homes"),
    [
        ({}, {}, "big mid leaf twig odd end"),
        ({"selection": "discard"}, {}, "big mid"),
        ({"selection": "discard", "min_entities": 1001}, {}, "big"),
        ({"selection": "discard", "min_entities": "mean"}, {}, "big mid"),
        ({"selection": "merge"}, {}, "big mid rest rest rest rest"),
        (
            {"selection": "merge"},
            {"leaf": "twig", "twig": "big", "odd": "gap", "gap": "mid"},
            "big mid twig twig mid end",
        ),
    ],
)
def test_selection_merges_or_discards_the_groups_below_the_threshold(options, parents, homes):
    assert select(SIZES, parents, GroupingOptions(**options)) == dict(zip(SIZES, homes.split(), strict=False))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"selection": "discard"}, "leaves no group: the largest, Drug, has 27 entities.*--min_entities"),
        ({"keep_groups": ["Sign"]}, "no group 'Sign' has triples .these do: Disease; Drug"),
        ({"min_entities": 5}, "--selection must be merge or discard"),
        ({"selection": "merge", "min_entities": "half"}, "a number or mean"),
        ({"partition": "type", "num_groups": 3}, "--partition must be metis"),
        ({"num_groups": 99}, "at most the number of entities, 58"),
    ],
)
def test_impossible_settings_name_the_way_out(options, cause):
    with pytest.raises(InputError, match=cause):
        group(Graph.load(TRIPLES), **options)


@pytest.mark.parametrize("partition", ["type", "collection"])
def test_a_graph_without_types_cannot_be_cut_by_them(partition):
    with pytest.raises(InputError, match=r"have no types.*--partition metis"):
        group(Graph.load([{"head": "a", "relation": "r", "tail": "b"}]), partition=partition)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("Drug,A,B\nSign,B,A\n", "its own ancestor"),
        ("Drug,A\ndrug,B\n", "line 2: .* already in"),
        ("x,A\n", "none of the"),
    ],
)
def test_a_table_of_groups_that_contradicts_itself_is_refused(tmp_path, table, cause):
    (tmp_path / "a.csv").write_text(table)
    with pytest.raises(InputError, match=cause):
        group(Graph.load(TRIPLES), type_groups_file=str(tmp_path / "a.csv"))

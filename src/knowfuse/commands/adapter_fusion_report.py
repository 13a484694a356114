"""A graph, its groups and its infusion's report in the terminal."""

from __future__ import annotations

import math
from typing import Any

from ..figures import probe_verdict
from .display import print_skips, print_sources, print_table, say
from .probes import print_probes, print_verdict

BAR_WIDTH = 14
GROUPS_SHOWN = 60
EXAMPLES_SHOWN = 6
_TRIPLES = {
    "trained": "to train on",
    "held_out": "held out for the probe",
    "not_sampled": "not in the training sample",
    "in_groups_without_adapter": "in groups that get no adapter",
    "with_rarer_relations": "left out by --top_relations",
}


def print_outline(outline: dict[str, Any]) -> None:
    knowledge, grouping = outline["knowledge"], outline["grouping"]
    say(
        f"Read {knowledge['read']:,} rows and used {knowledge['used']:,}: a graph of {knowledge['triples']:,} triples, "
        f"{knowledge['entities']:,} entities, {knowledge['relations']:,} relations and {knowledge['types']:,} types."
    )
    print_sources(knowledge["sources"])
    print_skips(knowledge)
    for name, count in knowledge["set_aside"].items():
        say(f"  {count:,} {name} triples are set aside, and never trained on.")

    groups = grouping["groups"]
    largest = max(group["entities"] for group in groups)
    rows = (
        [
            group["name"],
            f"merged into {group['adapter']}" if group["fate"] == "merged" else group["fate"],
            "█" * math.ceil(math.log1p(group["entities"]) / math.log1p(largest) * BAR_WIDTH),
            f"{group['entities']:,}",
            f"{group['triples']:,}",
        ]
        for group in groups[:GROUPS_SHOWN]
    )
    print_table(
        [f"group (by {grouping['partition']})", "", "entities, log", "entities", "triples"], rows, numbers_from=3
    )
    if len(groups) > GROUPS_SHOWN:
        say(f"{len(groups) - GROUPS_SHOWN:,} smaller groups are not shown; --json lists all.")
    threshold = "" if grouping["threshold"] is None else f" The threshold is {grouping['threshold']:,.0f} entities."
    say(
        f"Adapters: {len(grouping['adapters'])}, which keep {grouping['entities_kept']:.1%} of the entities and "
        f"{grouping['triples_kept']:.1%} of the triples.{threshold}"
    )
    say(
        "Triples: "
        + ", ".join(f"{count:,} {_TRIPLES[key]}" for key, count in grouping["triples"].items() if count)
        + "."
    )
    if len(grouping["adapters"]) == 1:
        say("One adapter needs no fusion. For more groups, see --num_groups and --min_entities.")


def print_report(report: dict[str, Any]) -> None:
    probe = report["probe"]
    probes = {
        "Held out": probe,
        **{f"  {adapter['name']}": adapter["probe"] for adapter in report["adapters"] if len(report["adapters"]) > 1},
        **{f"The {name} file": each for name, each in report["set_aside"].items()},
        "Trained on": report["trained_probe"],
        "Held out, then learned": report["learned_last_probe"],
    }
    print_probes("filtered MRR", probes)
    print_verdict(probe)
    if probe["n"]:
        examples = probe["examples"][:: math.ceil(len(probe["examples"]) / EXAMPLES_SHOWN)]
        print_table(
            ["head", "relation", "held-out tail", "backbone's rank", "trained"],
            (
                [each["head"], each["relation"], each["tail"], f"{each['before']:,.0f}", f"{each['after']:,.0f}"]
                for each in examples
            ),
            numbers_from=3,
        )
        if unreachable := probe["tail_never_trained"]:
            say(f"{unreachable:,} held-out triples have a tail that their adapter had not yet seen, and so rank last.")
    say("The other rows are of the saved model. On triples that it trained on, a lookup in your file is always right.")
    for name, each in report["set_aside"].items():
        if each["n"]:
            say(f"On the {name} file: {probe_verdict(each)}")
        if each["not_scored"]:
            say(f"{each['not_scored']:,} {name} triples are not scored: no adapter has their head's group or relation.")
    if (unknown := report["vocabulary"]["unk_rate"]) > 0.05:
        say(f"{unknown:.0%} of the names have characters that the backbone lacks; another one may suit them better.")
    say("Each layer now adds the mean of its adapters. `knowfuse finetune` teaches it to choose among them.")

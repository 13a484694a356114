"""A task's data and scores, for the terminal."""

from __future__ import annotations

from typing import Any

from ..tasks.task import Task
from ..training.results import scored_splits
from .display import print_skips, print_table, say

IMBALANCE = 2
FEW_ROWS = 100
MANY_UNKNOWN = 0.05
LABELS_SHOWN = 20


def print_outline(data: dict[str, Any], task: Task) -> None:
    columns = ", ".join(f"{role} from '{name}'" for role, name in data["train"]["columns"].items())
    say(f"Task: {task.kind}, with {columns}.")
    for name, split in data.items():
        say(f"{name.capitalize()}: {split['used']:,} of {split['read']:,} rows in {split['name']}.")
        print_skips(split, verb="Not used here:")
        if ignored := split["ignored_columns"]:
            say(f"  Columns not used: {', '.join(ignored)}")
        if split["hidden_labels"]:
            say("  Its labels are hidden, so it gets predictions and no score.")
        if missed := split.get("out_of_reach"):
            say(f"  {missed:,} {task.parts} that the model is not given are scored as missed.")
        for flaw, count in split.get("flawed", {}).items():
            say(f"  {count:,} are scored although they have an {flaw}.")
        if (unknown := split.get("unknown_tokens", 0) / split.get("tokens", 1)) >= MANY_UNKNOWN:
            say(f"  {unknown:.0%} of the tokens are unknown to the model. Is it one for this language?")
        if long := split.get("at_max_length"):
            fate = "cut there while training" if name == "train" and not task.reads_windows else "read in parts"
            say(f"  {long:,} reach --max_length, and are {fate}.")
    if "labels" in data["train"]:
        _print_balance({name: split for name, split in data.items() if "labels" in split})


def _print_balance(data: dict[str, Any]) -> None:
    counts = data["train"]["labels"]
    shown = list(counts) if len(counts) <= LABELS_SHOWN else sorted(counts, key=counts.get, reverse=True)[:LABELS_SHOWN]
    rows = (
        [label, *(f"{each['labels'][label]:,} ({each['labels'][label] / each['used']:.1%})" for each in data.values())]
        for label in shown
    )
    title = "label" if len(shown) == len(counts) else f"label (the most common of {len(counts):,})"
    print_table([title, *data], rows, numbers_from=1)
    if max(counts.values()) >= IMBALANCE * min(counts.values()):
        say("The labels are imbalanced, so compare accuracy with the majority's, or go by macro F1.")


def print_results(results: dict[str, Any], task: Task) -> None:
    splits = {prefix: name for name, prefix in scored_splits(results).items()}
    scores = task.score_names
    rows = (
        [label, *(f"{results[f'{prefix}_{who}{score}']:.3f}" for score in scores)]
        for prefix, name in splits.items()
        for who, label in [("", name), ("majority_", "  always the majority")][: 1 + task.has_classes]
    )
    print_table(["", *map(task.title_of, scores)], rows, numbers_from=1)
    if results["data"].get("test", {}).get("hidden_labels"):
        say("The test set's labels are hidden, so it has no score. Its predictions are in test_predictions.jsonl.")
    if len(history := results["history"]) > 1:
        say(
            f"These are the weights of epoch {results['epoch']:.3g} of {history[-1]['epoch']:.3g}. "
            "Validation chose them, so its score flatters them."
        )
    if (count := results["data"]["validation"]["used"]) < FEW_ROWS:
        say(f"With {count} validation rows, each one moves the score by about {1 / count:.0%}.")
    if never := [label for label, count in results.get(f"{list(splits)[-1]}_predicted", {}).items() if not count]:
        more = f", and {len(never) - LABELS_SHOWN:,} more" if len(never) > LABELS_SHOWN else ""
        say(f"The model never answers: {', '.join(never[:LABELS_SHOWN])}{more}.")

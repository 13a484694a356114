"""Knowledge, its mentions in a corpus, and the report of a mix of objectives in the terminal."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .display import print_corpus, print_skips, print_sources, print_table, say

FEW_QUESTIONS = 200
_PROBE_COLUMNS = {"baseline": "no model", "before": "before", "after": "after", "without_lookup": "no lookup"}
_COUNTED = ("entities", "triples", "relations", "types", "descriptions", "aliases")


def print_outline(outline: dict[str, Any]) -> None:
    knowledge = outline["knowledge"]
    has = ", ".join(f"{kind} {knowledge[kind]:,}" for kind in _COUNTED)
    say(f"Read {knowledge['read']:,} rows and used {knowledge['used']:,}: {has}.")
    print_sources(knowledge["sources"])
    print_skips(knowledge)
    if knowledge["aliases_with_commas"] and any("alias" in each.get("columns", ()) for each in knowledge["sources"]):
        say(f"  Aliases with a comma are kept whole ({knowledge['aliases_with_commas']:,}); join several by | or ;.")
    for name, count in knowledge["set_aside"].items():
        say(f"  {count:,} {name} triples are set aside, and never trained on.")
    if corpus := outline.get("corpus"):
        print_corpus(corpus)
    if mentions := outline.get("mentions"):
        _print_mentions(mentions)
    if carried := outline.get("carried"):
        say(f"The model carries {carried['entities']:,} entities and {carried['facts']:,} facts, also any held out.")
        if carried["unreachable"]:
            why = "a number, a single letter, or shared by more than --max_candidates"
            say(f"  {carried['unreachable']:,} of the entities cannot be looked up: their name is {why}.")
    for kind, size in outline.get("split", {}).items():
        if size["trained"]:
            say(f"{kind.capitalize()}: {size['trained']:,} to train on, and {size['held_out']:,} held out.")
        if withheld := size.get("same_names_as_held_out"):
            say(f"  {withheld:,} more link the same two names as a held-out, dev or test triple, and are left out.")


def _print_mentions(mentions: dict[str, Any]) -> None:
    say(
        f"  {mentions['match_rate']:.1%} of its {mentions['sentences']:,} sentences mention an entity: "
        f"{mentions['mentions']:,} mentions of {mentions['different']:,}, and {mentions['ambiguous']:,} of them with "
        "several candidates."
    )
    if mentions["given_links"]:
        unknown = mentions["links_to_unknown_ids"]
        say(f"  It came with {mentions['given_links']:,} links, and {unknown:,} have an id that the knowledge lacks.")
    say("  Most often: " + ", ".join(f"{each['name']} ({each['count']:,})" for each in mentions["examples"]))


def print_report(report: dict[str, Any]) -> None:
    objectives = report["objectives"]
    columns = {key: title for key, title in _PROBE_COLUMNS.items() if key in report["probe"]}
    rows = (_row(name, each, columns) for name, each in objectives.items())
    print_table(["objective", "loss", "n", *columns.values()], rows, numbers_from=1)
    sizes = [each["probe"]["n"] for each in objectives.values()]
    if any(sizes):
        say("Each objective's mean loss in training, and its accuracy on n held-out questions.")
        say("Objectives that mask tokens use the backbone's MLM head. The others' own heads start at chance.")
        if report.get("carried"):
            say("The model carries the held-out facts too. 'No lookup' is the trained model with that switched off.")
    if not all(sizes):
        say("Where n is 0, nothing was held out, so there is no measure of how the model does on what it has not seen.")
    elif min(sizes) < FEW_QUESTIONS:
        say(f"Where n is under {FEW_QUESTIONS}, the figures are rough.")
    if (unknown := report["vocabulary"]["unk_rate"]) > 0.05:
        say(f"{unknown:.0%} of the names have characters that the backbone lacks; another one may suit them better.")
    say(f"Steps: {report['training']['steps']:,}, which read {report['tokens']:,} tokens.")


def _row(name: str, objective: dict[str, Any], columns: Iterable[str]) -> list[str]:
    probe = objective["probe"]
    figures = ("-" if probe[key] is None else f"{probe[key]:.1%}" for key in columns)
    return [name, f"{objective['loss']:.3f}", f"{probe['n']:,}", *figures]

"""Knowledge, its mentions in a corpus, and the report of a mix of objectives in the terminal."""

from __future__ import annotations

from typing import Any

from ..figures import measured_model, points, probe_verdict
from .display import print_corpus, print_skips, print_sources, say
from .probes import print_probes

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
            later = f" {size['learned_last']:,} are trained on after the probe." if size["learned_last"] else ""
            say(f"{kind.capitalize()}: {size['trained']:,} to train on, and {size['held_out']:,} held out.{later}")
        if withheld := size.get("same_names_as_held_out"):
            say(f"  {withheld:,} more link the same two names as a held-out, dev or test triple, and share its fate.")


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
    probes = {name: each["probe"] for name, each in report["objectives"].items()}
    print_probes("accuracy", probes)
    for name, probe in probes.items():
        say(f"{name}: {probe_verdict(probe)}")
        if probe.get("without_lookup") is not None:
            say(f"  With its own lookup switched off, the trained model scores {points(probe['without_lookup'])}.")
    if asked := [probe for probe in probes.values() if probe["n"]]:
        say(measured_model(asked[0]))
    say(
        "Mean loss in training: "
        + ", ".join(f"{name} {each['loss']:.3f}" for name, each in report["objectives"].items())
    )
    if (unknown := report["vocabulary"]["unk_rate"]) > 0.05:
        say(f"{unknown:.0%} of the names have characters that the backbone lacks; another one may suit them better.")
    say(f"Steps: {report['training']['steps']:,}, which read {report['tokens']:,} tokens.")

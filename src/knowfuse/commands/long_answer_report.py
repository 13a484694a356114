"""A lexicon and its infusion's report in the terminal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .display import print_skips, print_sources, print_table, say

FEW_QUESTIONS = 100
MANY_CANDIDATES = 20
CATEGORIES_SHOWN = 12


def print_outline(outline: dict[str, Any]) -> None:
    summary = outline["knowledge"]
    say(f"Read {summary['read']:,} rows and used {summary['used']:,}, which gave {summary['records']:,} records.")
    print_sources(summary["sources"])
    print_skips(summary)
    if summary["shape"] == "senses":
        several = summary["words_with_several_senses"]
        say(f"  {summary['senses']:,} senses of {summary['words']:,} words; {several:,} words have several.")
    else:
        categories = [f"{name} ({count:,})" for name, count in summary["categories"].items()]
        more = f" and {len(categories) - CATEGORIES_SHOWN:,} more" if len(categories) > CATEGORIES_SHOWN else ""
        say(f"  {summary['entities']:,} entities. Categories: {', '.join(categories[:CATEGORIES_SHOWN])}{more}.")


def print_report(report: dict[str, Any]) -> None:
    probe, language = report["probe"], report["mlm_loss"]
    print_table(["", "n", "no model", "before", "after"], _rows(report), numbers_from=1)
    if not probe["n"]:
        say("Nothing was held out, so there is no measure of how the model does on what it has not seen.")
    else:
        columns = ["question", "answer", "before", "after"]
        print_table(columns, ([example[name] for name in columns] for example in probe["examples"]))
        if probe["n"] < FEW_QUESTIONS:
            say(f"With {probe['n']} held-out questions, each one moves the accuracy by {1 / probe['n']:.0%}.")
        elif probe["after"] <= probe["baseline"]:
            say("On held-out knowledge, the model does no better than the best predictor with no model.")
        say(f"{report['split']['held_out']:,} records were held out. To train on them too, add --probe_fraction 0.")
    if language["new_head"]:
        say("The backbone had no MLM head, so its MLM loss says nothing about the backbone.")
    elif language["after"] > 1.1 * language["before"]:
        say("The MLM loss rose. A higher --mlm_ratio or fewer epochs keep more of the language model.")


def _rows(report: dict[str, Any]) -> Iterator[list[str]]:
    probe, trained, language = report["probe"], report["trained_probe"], report["mlm_loss"]

    def row(label: str, n: int, baseline: str, before: float, after: float, style: str) -> list[str]:
        return [label, f"{n:,}", baseline, format(before, style), format(after, style)]

    for slot, figures in probe.get("slots", {}).items():
        before, after, best = figures["before"], figures["after"], max(figures["baselines"].values())
        yield row(f"Held out: {slot} accuracy", probe["n"], f"{best:.1%}", before["accuracy"], after["accuracy"], ".1%")
        if figures["candidates"] > MANY_CANDIDATES:
            label = f"Held out: median rank of {figures['candidates']:,.0f}"
            yield row(label, probe["n"], "", before["median_rank"], after["median_rank"], ",.0f")
    if trained["n"]:
        label = f"Trained on: {probe['metric'].replace('_', ' ')}"
        yield row(label, trained["n"], "", trained["before"], trained["after"], ".1%")
    yield row(f"MLM loss: {language['text']}", language["n"], "", language["before"], language["after"], ".2f")

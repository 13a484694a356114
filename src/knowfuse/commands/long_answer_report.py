"""A lexicon and its infusion's report in the terminal."""

from __future__ import annotations

from typing import Any

from .display import print_skips, print_sources, print_table, say
from .probes import print_probes, print_verdict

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
    slots = probe.get("slots", {})
    probes = {
        slot: {**each, "before": each["before"]["accuracy"], "after": each["after"]["accuracy"]}
        for slot, each in slots.items()
    }
    slot = probe["metric"].removesuffix("_accuracy")
    print_probes("accuracy", {**probes, "trained on": report["trained_probe"]})
    if report["trained_probe"]["n"]:
        say("'trained on' asks the saved model about records that it has seen, and that a lookup has too.")
    if probe["n"]:
        columns = {"question": "question", "answer": "answer", "before": "backbone", "after": "trained"}
        print_table(list(columns.values()), ([example[key] for key in columns] for example in probe["examples"]))
    print_verdict(probe)
    if 0 < probe["n"] < FEW_QUESTIONS:
        say(f"With {probe['n']} held-out questions, each one moves the accuracy by {1 / probe['n']:.0%}.")
    if probe["n"] and slots[slot]["candidates"] > MANY_CANDIDATES:
        before, after = (slots[slot][key]["top_10"] for key in ("before", "after"))
        among = f"{slots[slot]['candidates']:,.0f}"
        say(f"The right answer is in the top ten of {among} for {after:.1%}, and with the backbone for {before:.1%}.")
    if not language["new_head"]:
        say(f"MLM loss on {language['text']}: {language['before']:.2f} before, and {language['after']:.2f} after.")
        if language["after"] > 1.1 * language["before"]:
            say("It rose. A higher --mlm_ratio or fewer epochs keep more of the language model.")

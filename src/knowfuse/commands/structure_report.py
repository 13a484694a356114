"""A table of character structures, a corpus and their infusion's report in the terminal."""

from __future__ import annotations

from typing import Any

from ..figures import points, span
from ..knowledge.structures.table import DEFAULT_TABLE
from .display import print_corpus, print_skips, print_table, say
from .probes import print_verdict

LABELS = {
    "overall": "overall",
    "common": "  common",
    "middle": "  middle",
    "rare": "  rare",
    "beside_unknown": "  by unknown",
    "unknown": "unknown",
}
TITLES = {"probe": "whole words", "single_character_probe": "one character"}
FEW_QUESTIONS = 1000


def print_outline(outline: dict[str, Any]) -> None:
    table = outline["knowledge"]
    names = ", ".join(source["name"] for source in table["sources"])
    say(
        f"Read {table['read']:,} rows of {names} and used {table['used']:,}: characters built from "
        f"{table['components']:,} components."
    )
    if names != DEFAULT_TABLE:
        print_skips(table)
    if corpus := outline.get("corpus"):
        coverage = outline["coverage"]
        print_corpus(corpus)
        missing = f" Not in it: {' '.join(shown)}" if (shown := coverage["most_frequent_missing"]) else ""
        say(
            f"  The table has {coverage['in_table']:,} of its {coverage['characters']:,} different Chinese characters "
            f"({coverage['share_of_text']:.2%} of their occurrences).{missing}"
        )


def print_report(report: dict[str, Any]) -> None:
    probe, parts, vocabulary = report["probe"], report["parts_probe"], report["vocabulary"]
    if probe["n"]:
        for key, title in TITLES.items():
            rows = (_row(name, band) for name, band in report[key]["bands"].items())
            print_table([title, "n", "no model", "backbone", "trained", "gain", "95% interval"], rows, numbers_from=1)
        say(
            "Accuracy on held-out characters, masked as whole words or alone. Common ones are 90% of the text, middle "
            "9% and rare 1%. Unknown ones are outside the backbone's vocabulary, and 'by unknown' are their neighbours."
        )
        print_verdict(probe)
        if probe["n"] < FEW_QUESTIONS:
            say("So little held-out text says little. A row with under ten documents has no interval.")
        elif report["settings"]["word_task"] != "mlm":
            say("The probe uses masks, which this word task does not train on.")
        else:
            say(
                "Most of the change comes from training on whole words. For this method's share, compare with "
                "--no_structure_loss --no_add_characters --no_compose_characters."
            )
    else:
        say("No Chinese was held out, so there is no measure of how the model does on text that it has not seen.")
    if parts["n"]:
        say(
            f"From its parts alone, {parts['after']['top_100']:.1%} of {parts['n']:,} held-out characters rank their "
            f"embedding in the top 100 of {parts['candidates']:,} (chance: {parts['chance']:.1%}). Without training, "
            f"{parts['before']['top_100']:.1%} do; the 95% interval of the gain is "
            f"{span(parts['gain']['interval'], signed=True)}."
        )
    say(
        f"Added {vocabulary['added_tokens']:,} characters; {vocabulary['composed_characters']:,} more are composed. "
        "[UNK] in a part of the corpus, before and after: "
        f"{vocabulary['chinese_unk_rate_before']:.3%} and "
        f"{vocabulary['chinese_unk_rate_after']:.3%} of Chinese characters, {vocabulary['unk_rate_before']:.2%} and "
        f"{vocabulary['unk_rate_after']:.2%} of all tokens."
    )


def _row(name: str, band: dict[str, Any]) -> list[str]:
    gain = band["gain"]
    accuracies = (points(band[key]["value"]) if band[key] else "-" for key in ("baseline", "before", "after"))
    gained = points(gain["value"], signed=True), span(gain["interval"], signed=True)
    return [LABELS[name], f"{band['n']:,}", *accuracies, *gained]

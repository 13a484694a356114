"""`explain`, for a model that carries its knowledge."""

from __future__ import annotations

import argparse
from itertools import groupby
from typing import Any

from ..errors import InputError
from .display import print_json, print_table, say

SHOWN_LENGTH = 60


def explain(flags: argparse.Namespace) -> None:
    if not (text := flags.text or flags.question) or flags.chart or flags.options:
        raise InputError(f"{flags.checkpoint}: this model takes --text or --question, and any --context")
    model, tokenizer = _load(flags.checkpoint)
    used = model.knowledge_used(tokenizer, text, flags.context or None)
    if flags.json:
        return print_json({"text": text, "knowledge": used})
    if not used:
        return say("The model looked nothing up: the text names no entity that its mechanisms know anything about.")
    rows = []
    for (*_, mention, mechanism), group in groupby(
        used, lambda each: (each["start"], each["mention"], each["mechanism"])
    ):
        uses = list(group)
        rows += [[mention, mechanism, _in_words(each), f"{each['weight']:.3f}"] for each in uses[: flags.top_k]]
        if rest := uses[flags.top_k :]:
            rows.append([mention, mechanism, f"and {len(rest):,} more", f"{sum(each['weight'] for each in rest):.3f}"])
    print_table(["mention", "mechanism", "entity or fact", "weight"], rows, numbers_from=3)
    if weights := [each["weight"] for each in used if each["mechanism"] == "fact_memory"]:
        asking = "the mask" if tokenizer.mask_token in text else "[CLS], since the text has no mask"
        say(f"The fact memory's weights are those of {asking}. It gave {max(0, 1 - sum(weights)):.3f} to no fact.")
    return say("A weight says what was read, and not how much it changed the output.")


def _in_words(use: dict[str, Any]) -> str:
    if use["fact"]:
        return " | ".join(use["fact"].values())
    return ": ".join(filter(None, [use["entity"]["name"], (use["description"] or "")[:SHOWN_LENGTH]]))


def _load(checkpoint: str) -> tuple[Any, Any]:
    from ..training.checkpoints import load_checkpoint

    return load_checkpoint(checkpoint)

"""`predict` and `explain`, for a model that carries its knowledge."""

from __future__ import annotations

import argparse
from itertools import groupby
from typing import Any

from ..errors import InputError
from ..knowledge.records import label_of
from .display import print_json, print_table, say


def answer(flags: argparse.Namespace) -> None:
    """By the fact memory."""
    if not (flags.text or flags.question or (flags.head and flags.relation)):
        raise InputError(f"{flags.checkpoint}: this model needs --text with a [MASK], or --head and --relation")
    question = flags.text or flags.question or f"{flags.head} {flags.relation} [MASK]."
    model, tokenizer = _load(flags.checkpoint)
    relations = tokenizer.tables["relations"]
    if flags.head and label_of(flags.relation) not in map(label_of, relations):
        raise InputError(f"--relation: the model has no {flags.relation!r} (it has: {'; '.join(relations[:20])})")
    try:
        answers = model.answer(tokenizer, question.replace("[MASK]", tokenizer.mask_token), flags.top_k)
    except ValueError as error:
        raise InputError(f"--text: {error}") from error
    if flags.json:
        print_json({"text": question, "answers": answers})
    elif answers:
        print_table(["answer", "probability"], ([each["name"], f"{each['score']:.3f}"] for each in answers), 1)
    else:
        say("The model has no such fact." if tokenizer.find_entities(question) else "The text names no known entity.")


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
        for each in uses[: flags.top_k]:
            read = " | ".join(each["fact"].values()) if each["fact"] else each["entity"]["name"]
            rows.append([mention, mechanism, read, f"{each['weight']:.3f}"])
        if rest := uses[flags.top_k :]:
            rows.append([mention, mechanism, f"and {len(rest):,} more", f"{sum(each['weight'] for each in rest):.3f}"])
    return print_table(["mention", "mechanism", "entity or fact", "weight"], rows, numbers_from=3)


def _load(checkpoint: str) -> tuple[Any, Any]:
    from ..training.checkpoints import load_checkpoint

    return load_checkpoint(checkpoint)

"""Asking an infused checkpoint for the tails of a head and a relation."""

from __future__ import annotations

import json
import logging
from pathlib import Path
from typing import Any

from safetensors.torch import load_file

from ...errors import InputError
from ...knowledge.graphs.assembly import in_words
from ...knowledge.records import clean
from ...training.checkpoints import load_checkpoint
from ...training.loading import loading
from .adapter_files import TAIL_WEIGHTS, TAILS_FILE, group_folders
from .queries import QueryBuilder
from .tail_predictor import TailClassifier, TailPredictor

logger = logging.getLogger(__name__)


def rank_tails(checkpoint: str | Path, head: str, relation: str, top_k: int = 5) -> dict[str, list[dict[str, Any]]]:
    """The likeliest tails, by the adapter that learned `head` or else by each one that knows `relation`."""
    name, head = str(checkpoint), clean(head)
    model, tokenizer = load_checkpoint(name)
    folders = group_folders(name, getattr(model.config, "group_names", []))
    files = {group: folder / TAILS_FILE for group, folder in folders.items()}
    with loading(name):
        tables = {group: json.loads(file.read_bytes()) for group, file in files.items() if file.exists()}
    if not tables:
        raise InputError(f"{name}: holds no tails to rank; the names are in the folder that `knowfuse infuse` wrote")
    relations = {each.casefold(): each for table in tables.values() for each in table["relations"]}
    if not (known := relations.get(clean(relation).casefold()) or relations.get(in_words(relation).casefold())):
        raise InputError(
            f"--relation: the checkpoint has no tails for {relation!r} (it knows: {'; '.join(relations.values())})"
        )
    able = [group for group, table in tables.items() if known in table["relations"]]
    # Each head is asked in the words that it was trained in, which may include its description.
    experts = {group: text for group in able if (text := _as_trained(head, tables[group]["heads"]))}
    if not experts:
        logger.warning(f"{head!r} is no head in the groups that have {known!r}, so this is a guess from its name.")
    answers = {}
    for group in experts or able:
        tails = tables[group]["tails"]
        classifier = TailClassifier(len(tails), model.config.hidden_size)
        with loading(name):
            classifier.load_state_dict(load_file(folders[group] / TAIL_WEIGHTS))
        builder = QueryBuilder(tokenizer, tables[group]["max_entity_length"], model.config.type_vocab_size)
        with model.using_groups([group]):
            ((_, scores),) = TailPredictor(model.bert, classifier).score(
                [builder.ask(experts.get(group, head), known)], 1
            )
        best = scores.softmax(0).topk(min(top_k, len(tails)))
        answers[group] = [{"label": tails[at], "score": score.item()} for score, at in zip(*best, strict=True)]
    return answers


def _as_trained(head: str, heads: dict[str, str]) -> str | None:
    return heads.get(head) or next((text for name, text in heads.items() if name.casefold() == head.casefold()), None)

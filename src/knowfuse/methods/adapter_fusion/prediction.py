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


class TailRanker:
    def __init__(self, checkpoint: str | Path) -> None:
        self.name = name = str(checkpoint)
        self.model, self.tokenizer = load_checkpoint(name)
        self.folders = group_folders(name, getattr(self.model.config, "group_names", []))
        files = {group: folder / TAILS_FILE for group, folder in self.folders.items()}
        with loading(name):
            self.tables = {group: json.loads(file.read_bytes()) for group, file in files.items() if file.exists()}
        if not self.tables:
            raise InputError(
                f"{name}: holds no tails to rank; the names are in the folder that `knowfuse infuse` wrote"
            )
        self.relations = {each.casefold(): each for table in self.tables.values() for each in table["relations"]}
        self.classifiers = {group: self._load_classifier(group) for group in self.tables}

    def rank(self, head: str, relation: str, top_k: int = 5) -> dict[str, list[dict[str, Any]]]:
        """The likeliest tails, by the adapter that learned `head` or else by each one that knows `relation`."""
        head, relations = clean(head), self.relations
        if not (known := relations.get(clean(relation).casefold()) or relations.get(in_words(relation).casefold())):
            raise InputError(
                f"the checkpoint has no tails for {relation!r} (it knows: {'; '.join(relations.values())})"
            )
        able = [group for group, table in self.tables.items() if known in table["relations"]]
        # Each head is asked in the words that it was trained in, which may include its description.
        experts = {group: text for group in able if (text := _as_trained(head, self.tables[group]["heads"]))}
        if not experts:
            logger.warning(f"{head!r} is no head in the groups that have {known!r}, so this is a guess from its name.")
        return {group: self._best(group, experts.get(group, head), known, top_k) for group in experts or able}

    def _best(self, group: str, head: str, relation: str, top_k: int) -> list[dict[str, Any]]:
        table = self.tables[group]
        builder = QueryBuilder(self.tokenizer, table["max_entity_length"], self.model.config.type_vocab_size)
        with self.model.using_groups([group]):
            predictor = TailPredictor(self.model.bert, self.classifiers[group])
            ((_, scores),) = predictor.score([builder.ask(head, relation)], 1)
        best = scores.softmax(0).topk(min(top_k, len(table["tails"])))
        return [{"label": table["tails"][at], "score": score.item()} for score, at in zip(*best, strict=True)]

    def _load_classifier(self, group: str) -> TailClassifier:
        classifier = TailClassifier(len(self.tables[group]["tails"]), self.model.config.hidden_size)
        with loading(self.name):
            classifier.load_state_dict(load_file(self.folders[group] / TAIL_WEIGHTS))
        return classifier


def rank_tails(checkpoint: str | Path, head: str, relation: str, top_k: int = 5) -> dict[str, list[dict[str, Any]]]:
    """The likeliest tails, by the adapter that learned `head` or else by each one that knows `relation`."""
    return TailRanker(checkpoint).rank(head, relation, top_k)


def _as_trained(head: str, heads: dict[str, str]) -> str | None:
    return heads.get(head) or next((text for name, text in heads.items() if name.casefold() == head.casefold()), None)

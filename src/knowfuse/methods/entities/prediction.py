"""Asking a checkpoint's fact memory."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...knowledge.records import label_of
from ...modeling.entity_questions import HEAD_SLOT, QUESTION_MARKS, TAIL_SLOT
from .wordings import load_carrying

MASK = "[MASK]"
SHOWN = 20


class FactAnswerer:
    """Answers questions that are put in the graph's words, or in those of the infusion's `--templates`.

    Example:
        >>> FactAnswerer("out").answer("aspirin treats [MASK].")[0]["name"]
        'headache'
    """

    def __init__(self, checkpoint: str | Path) -> None:
        self.model, self.tokenizer = load_carrying(checkpoint)

    def question(self, head: str, relation: str) -> str:
        """The text that asks for this head's tails by this relation."""
        relations = self.tokenizer.tables["relations"]
        spelled = {label_of(each): each for each in relations}.get(label_of(relation))
        if spelled is None:
            raise InputError(f"the model has no relation {relation!r} (it has: {'; '.join(relations[:SHOWN])})")
        names = [each["text"] for each in self.tokenizer.find_entities(head)]
        if names and names != [head.strip()]:
            raise InputError(f"the model has no entity {head!r}, though it has {names[0]!r}")
        return f"{head} {spelled} {MASK}."

    def answer(self, text: str, top_k: int = 5) -> list[dict[str, Any]]:
        """As `model.answer`. Raises `InputError` for a text that is too long, or has no place for an answer."""
        mask = self.tokenizer.mask_token
        asked = text.replace(MASK, mask)
        try:
            answers = self.model.answer(self.tokenizer, asked, top_k)
        except ValueError as error:
            raise InputError(str(error)) from error
        if not answers and mask not in asked and not asked.rstrip().endswith(QUESTION_MARKS):
            raise InputError(f"the text has no {MASK}; put one where the answer goes")
        return answers

    def why_none(self, text: str) -> str:
        """For a text that got no answer."""
        mentions = self.tokenizer.find_entities(text)
        if not mentions:
            return "The text names no known entity."
        questions: dict[str, None] = {}
        for mention in mentions:
            for relation in sorted({each for head in mention["entities"] for each in self._relations_of[head["id"]]}):
                wording = self.model.wordings(self.tokenizer, relation)[0]
                questions[wording.replace(TAIL_SLOT, MASK).replace(HEAD_SLOT, mention["text"])] = None
        if not questions:
            return "The model found no such fact: none has an entity of this text as its head."
        return (
            "The model found no such fact. It answers one question about one entity, in the graph's words or in those "
            f"of --templates: {' | '.join(list(questions)[:SHOWN])}"
        )

    @cached_property
    def _relations_of(self) -> dict[str, set[str]]:
        """By a head's id."""
        tables = self.tokenizer.tables
        heads, relations, _ = tables["facts"]
        found = defaultdict(set)
        for head, relation in zip(heads, relations, strict=True):
            found[tables["ids"][head]].add(tables["relations"][relation])
        return found

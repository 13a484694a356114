"""Mentions in the objectives' rows. Each token remembers its mark, however an objective cuts and joins them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from ...tokenization.padding import pad_rows
from ...tokenization.tokenization_entities import mark
from ..objectives.encoder import Encoder
from ..objectives.spelling import Row, Speller


class MarkedToken(int):
    token_type: int


class MarkingSpeller(Speller):
    """Finds mentions with the checkpoint's own tokenizer."""

    def __init__(self, tokenizer: Any, longest_name: int) -> None:
        super().__init__(tokenizer, longest_name)
        self._finder = tokenizer.finder if tokenizer.tables else None

    def ids_of(self, text: str, encoded: Any) -> list[int]:
        ids = super().ids_of(text, encoded)
        types = [0] * len(ids)
        mark(types, self._finder.find(f" {text}") if self._finder else (), encoded.offsets, 0, len(ids))
        return [_marked(token, kind) if kind else token for token, kind in zip(ids, types, strict=True)]


def _marked(token: int, token_type: int) -> MarkedToken:
    marked = MarkedToken(token)
    marked.token_type = token_type
    return marked


class EntityEncoder(Encoder):
    """Without `finds_entities`, it reads rows as if they had none."""

    finds_entities = True

    def inputs_for(self, rows: Sequence[Row]) -> dict[str, torch.Tensor]:
        inputs = super().inputs_for(rows)
        # A masked token keeps its mark, as under a stock collator, so that the model drops all of its mention.
        tokens = ((row.targets.get(at, token) for at, token in enumerate(row.ids)) for row in rows)
        types = pad_rows([[getattr(token, "token_type", 0) for token in row] for row in tokens], 0)
        return {**inputs, "token_type_ids": types.to(inputs["input_ids"].device) * self.finds_entities}

    def _logits(self, inputs: dict[str, torch.Tensor], places: torch.Tensor) -> torch.Tensor:
        return self.model.cls(self._states(inputs, places))

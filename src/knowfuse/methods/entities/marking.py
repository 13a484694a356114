"""Mentions in the objectives' rows. Each token remembers its mark, however an objective cuts and joins them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from ...tokenization.padding import pad_rows
from ...tokenization.tokenization_entities import SEGMENTS, mark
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


def _types_of(row: Row) -> list[int]:
    """A name with a masked or replaced token is not looked up, or it would give that token away."""
    types = [getattr(token, "token_type", 0) for token in row.ids]
    replaced = (getattr(token, "token_type", 0) for at, token in row.targets.items() if token != row.ids[at])
    hidden = set(map(_name_in, replaced))
    return [0 if _name_in(each) in hidden else each for each in types] if hidden else types


def _name_in(token_type: int) -> int:
    return (token_type // SEGMENTS - 1) // 2


class EntityEncoder(Encoder):
    """Without `finds_entities`, it reads rows as if they had none."""

    finds_entities = True

    def inputs_for(self, rows: Sequence[Row]) -> dict[str, torch.Tensor]:
        inputs = super().inputs_for(rows)
        types = pad_rows(list(map(_types_of, rows)), 0)
        return {**inputs, "token_type_ids": types.to(inputs["input_ids"].device) * self.finds_entities}

    def _logits(self, inputs: dict[str, torch.Tensor], places: torch.Tensor) -> torch.Tensor:
        return self.model.cls(self._states(inputs, places))

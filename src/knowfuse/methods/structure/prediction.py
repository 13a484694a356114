"""Asking an infused model about a character."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from torch.nn import functional

from ...errors import InputError
from ...modeling.configuration_structure import FIRST_COMPOSED_ID
from ...training.checkpoints import load_checkpoint
from ..filling import best


class CharacterDescriber:
    @torch.no_grad()
    def __init__(self, checkpoint: str | Path) -> None:
        self.model, self.tokenizer = load_checkpoint(checkpoint)
        known = {each: at for each, at in self.tokenizer.get_vocab().items() if self.tokenizer.decompose(each)}
        self.names = list(known)
        self.embeddings = self._embedded(list(known.values()))

    @torch.no_grad()
    def describe(self, character: str, top_k: int = 5) -> dict[str, Any]:
        """Its parts, and the characters of the vocabulary whose embeddings are nearest to its own."""
        if not (parts := self.tokenizer.decompose(character := character.strip())):
            raise InputError(f"{character!r} is not one character of the model's table")
        own_id = self.tokenizer.convert_tokens_to_ids(character)
        cosines = functional.cosine_similarity(self._embedded([own_id]), self.embeddings)
        nearest = [each for each in best(cosines, self.names, top_k + 1) if each["label"] != character][:top_k]
        return {
            "parts": parts,
            "embedding": "composed" if own_id >= FIRST_COMPOSED_ID else "own",
            "nearest": [{**each, "parts": self.tokenizer.decompose(each["label"])} for each in nearest],
        }

    def _embedded(self, ids: list[int]) -> torch.Tensor:
        return self.model.get_input_embeddings()(torch.tensor(ids, dtype=torch.long)) - self.model.composer.centre

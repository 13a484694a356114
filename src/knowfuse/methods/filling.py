"""Asking an infused model to fill in masks."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForMaskedLM

from ..errors import InputError
from ..training.checkpoints import load_whole


class MaskFiller:
    def __init__(self, checkpoint: str | Path) -> None:
        self.model, self.tokenizer = load_whole(AutoModelForMaskedLM, str(checkpoint))
        self.names = self.tokenizer.convert_ids_to_tokens(range(len(self.tokenizer)))

    @torch.no_grad()
    def fill(self, text: str, top_k: int = 5) -> list[list[dict[str, Any]]]:
        """The likeliest tokens for each mask. `[MASK]` stands for any tokenizer's own."""
        tokenizer = self.tokenizer
        inputs = tokenizer(text.replace("[MASK]", tokenizer.mask_token), return_tensors="pt", verbose=False)
        if not (is_mask := inputs["input_ids"] == tokenizer.mask_token_id).any():
            raise InputError("put a [MASK] where the model should fill in a token")
        if is_mask.shape[1] > (longest := min(tokenizer.model_max_length, self.model.config.max_position_embeddings)):
            raise InputError(f"the text has {is_mask.shape[1]} tokens, and the model takes {longest}")
        logits = self.model(**inputs).logits[is_mask][:, : len(tokenizer)]
        return [
            [
                {**each, "label": tokenizer.convert_tokens_to_string([each["label"]]).strip()}
                for each in best(row, self.names, top_k)
            ]
            for row in logits.softmax(-1)
        ]


def best(scores: torch.Tensor, names: list[str], count: int) -> list[dict[str, Any]]:
    return [{"label": names[at], "score": scores[at].item()} for at in scores.argsort(descending=True)[:count]]

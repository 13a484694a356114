"""Asking an infused model about a character, or to fill in masks."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from torch.nn import functional

from ...errors import InputError
from ...modeling.configuration_structure import FIRST_COMPOSED_ID
from ...training.checkpoints import load_checkpoint


@torch.no_grad()
def describe_character(checkpoint: str | Path, character: str, top_k: int = 5) -> dict[str, Any]:
    """Its parts, and the characters of the vocabulary whose embeddings are nearest to its own."""
    model, tokenizer = load_checkpoint(checkpoint)
    if not (parts := tokenizer.decompose(character := character.strip())):
        raise InputError(f"--character: {character!r} is not one character of the model's table")
    others = {each: at for each, at in tokenizer.get_vocab().items() if each != character and tokenizer.decompose(each)}
    own_id = tokenizer.convert_tokens_to_ids(character)
    embeddings = model.get_input_embeddings()(torch.tensor([own_id, *others.values()])) - model.composer.centre
    cosines, names = functional.cosine_similarity(embeddings[:1], embeddings[1:]), list(others)
    return {
        "character": character,
        "parts": parts,
        "embedding": "composed" if own_id >= FIRST_COMPOSED_ID else "own",
        "nearest": [{**each, "parts": tokenizer.decompose(each["label"])} for each in _best(cosines, names, top_k)],
    }


@torch.no_grad()
def fill_masks(checkpoint: str | Path, text: str, top_k: int = 5) -> list[list[dict[str, Any]]]:
    """The likeliest tokens for each mask."""
    model, tokenizer = load_checkpoint(checkpoint)
    inputs = tokenizer(text, return_tensors="pt", verbose=False)
    if not (is_mask := inputs["input_ids"] == tokenizer.mask_token_id).any():
        raise InputError(f"--text: put a {tokenizer.mask_token} where the model should fill in a character")
    if is_mask.shape[1] > tokenizer.model_max_length:
        raise InputError(f"--text: it has {is_mask.shape[1]} tokens, and the model takes {tokenizer.model_max_length}")
    names = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    logits = model.cls(model(**inputs).last_hidden_state[is_mask])[:, : len(names)]
    return [_best(probabilities, names, top_k) for probabilities in logits.softmax(-1)]


def _best(scores: torch.Tensor, names: list[str], count: int) -> list[dict[str, Any]]:
    return [{"label": names[at], "score": scores[at].item()} for at in scores.argsort(descending=True)[:count]]

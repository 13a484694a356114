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
        "nearest": [{**each, "parts": tokenizer.decompose(each["label"])} for each in best(cosines, names, top_k)],
    }

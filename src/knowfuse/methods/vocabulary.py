"""Adding the characters that a backbone lacks, so that answers do not collapse into `[UNK]`."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

import torch
from tokenizers import Tokenizer
from tokenizers.models import WordPiece

from ..tokenization.plain_text import plain_copy
from .backbone import SPECIAL_TOKENS, Backbone


def as_tokenizer(tokenizer_class: Any, backend: Tokenizer, like: Any, **settings: Any) -> Any:
    special_tokens = {name: getattr(like, name) for name in SPECIAL_TOKENS}
    return tokenizer_class(
        tokenizer_object=backend, model_max_length=like.model_max_length, **special_tokens, **settings
    )


def extend_vocabulary(backbone: Backbone, texts: Iterable[str]) -> tuple[Tokenizer, dict[str, Any]]:
    """Returns a backend that can spell `texts`, and figures for the report. The model's embeddings grow to match.

    Only single characters are added. WordPiece tries those last, so text that it could split before keeps its ids.
    """
    backend = plain_copy(backbone.tokenizer)
    texts = list(texts)
    unknown_id = backbone.tokenizer.unk_token_id
    unspelled = [text for text in texts if unknown_id in backend.encode(text).ids]
    vocabulary = backend.get_vocab()
    pieces = _missing_pieces(backend, unspelled, vocabulary) if isinstance(backend.model, WordPiece) else []
    if pieces:
        # "C" starts from "c" where the backbone has that.
        relatives = [vocabulary.get(piece.lower(), unknown_id) for piece in pieces]
        backend, added = add_pieces(backbone.model, backend, pieces)
        with torch.no_grad():
            embeddings = backbone.model.get_input_embeddings().weight
            embeddings[added] = embeddings[relatives] + torch.randn_like(embeddings[added]) * embeddings.std() / 4
    return backend, {
        "added_tokens": len(pieces),
        "unk_rate_before": len(unspelled) / len(texts),
        "unk_rate_after": sum(unknown_id in backend.encode(text).ids for text in unspelled) / len(texts),
    }


def _missing_pieces(backend: Tokenizer, texts: list[str], vocabulary: dict[str, int]) -> list[str]:
    model, pieces = backend.model, set()
    for text in texts:
        for word, _ in backend.pre_tokenizer.pre_tokenize_str(backend.normalizer.normalize_str(text)):
            if model.tokenize(word)[0].value == model.unk_token:
                pieces.update([word[0], *(model.continuing_subword_prefix + letter for letter in word[1:])])
    return sorted(pieces - vocabulary.keys())


@torch.no_grad()
def add_pieces(model: Any, backend: Tokenizer, pieces: list[str]) -> tuple[Tokenizer, slice]:
    """A WordPiece backend that has these too, and their rows in the model's embeddings, for the caller to start."""
    vocabulary = backend.get_vocab()
    first_id = max(vocabulary.values()) + 1
    added = slice(first_id, first_id + len(pieces))
    model.resize_token_embeddings(max(added.stop, model.config.vocab_size), mean_resizing=False)
    model.cls.predictions.bias[added] = model.cls.predictions.bias.min()
    description = json.loads(backend.to_str())
    description["model"]["vocab"] = vocabulary | {piece: first_id + at for at, piece in enumerate(pieces)}
    return Tokenizer.from_str(json.dumps(description)), added

"""The untouched backbone as an embedder, which is how most people would use it without us."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..tokenization.padding import pad_rows
from ..tokenization.plain_text import PlainTextEncoder

TOKENS_PER_BATCH = 2048
MAX_LENGTH = 256


@torch.no_grad()
def embed(encoder: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, texts: Sequence[str]) -> np.ndarray:
    """A vector of length 1 for each text: the mean of its last states. Call it before `encoder` is trained."""
    encode = PlainTextEncoder(tokenizer)
    rows = [[tokenizer.cls_token_id, *encode(text)[: MAX_LENGTH - 2], tokenizer.sep_token_id] for text in texts]
    rows = [row[: tokenizer.model_max_length][: encoder.config.max_position_embeddings] for row in rows]
    order = sorted(range(len(rows)), key=lambda at: -len(rows[at]))
    vectors = np.zeros((len(rows), encoder.config.hidden_size), np.float32)
    while order:
        size = max(1, TOKENS_PER_BATCH // len(rows[order[0]]))
        batch, order = order[:size], order[size:]
        input_ids = pad_rows([rows[at] for at in batch], tokenizer.pad_token_id).to(encoder.device)
        mask = pad_rows([[1] * len(rows[at]) for at in batch], 0).to(encoder.device)
        states = encoder(input_ids=input_ids, attention_mask=mask).last_hidden_state.float()
        vectors[batch] = functional.normalize((states * mask[..., None]).sum(1), dim=-1).cpu().numpy()
    return vectors

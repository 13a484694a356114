"""The untouched backbone as an embedder: as it declares for sentence-transformers, or else by mean pooling."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from safetensors.torch import load
from torch.nn import functional
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..modeling.long_answer_index import batches_of_similar_length
from ..tokenization.padding import pad_rows
from ..tokenization.plain_text import PlainTextEncoder
from ..training.output import MODULES_FILE
from ..training.sentence_modules import Embedding
from .backbone import Backbone

MAX_LENGTH = 256
MEAN_POOLING = Embedding(("mean",), True, "", "", "", None)


class Embedder:
    def __init__(self, backbone: Backbone) -> None:
        self.encoder = backbone.model.base_model
        self.tokenizer = backbone.tokenizer
        self.encode = PlainTextEncoder(backbone.tokenizer)
        self.files = backbone.sentence_modules.files
        self.declared = backbone.sentence_modules.embedding() or MEAN_POOLING
        limits = (self.tokenizer.model_max_length, self.encoder.config.max_position_embeddings)
        self.max_length = min(self.declared.max_length or MAX_LENGTH, *limits)

    @torch.no_grad()
    def __call__(self, texts: Sequence[str], as_documents: bool = False) -> np.ndarray:
        """A vector of length 1 for each text, which is a query unless it is a document to be found."""
        prompt = self.declared.document_prompt if as_documents else self.declared.query_prompt
        first, last = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        rows = [[first, *self.encode(prompt + text)[: self.max_length - 2], last] for text in texts]
        unpooled = 0 if self.declared.pools_prompt or not prompt else 1 + len(self.encode(prompt))
        pooled = torch.zeros(len(rows), len(self.declared.pooling) * self.encoder.config.hidden_size)
        for batch, inputs in batches_by_length(rows, self.tokenizer, self.encoder):
            states = self.encoder(**inputs).last_hidden_state.float()
            mask = inputs["attention_mask"].clone()
            mask[:, :unpooled] = 0
            pooled[batch] = torch.cat([_pool(states, mask, mode) for mode in self.declared.pooling], 1).cpu()
        with torch.autocast("cpu", enabled=False):
            return functional.normalize(self._through_later_modules(pooled), dim=-1).numpy()

    def _through_later_modules(self, vectors: torch.Tensor) -> torch.Tensor:
        for module in json.loads(self.files.get(MODULES_FILE, b"[]")):
            if module["type"].endswith(".Normalize"):
                vectors = functional.normalize(vectors, dim=-1)
            elif module["type"].endswith(".Dense"):
                weights = load(self.files[f"{module['path']}/model.safetensors"])
                weights = {name: each.float() for name, each in weights.items()}
                activation = json.loads(self.files[f"{module['path']}/config.json"]).get("activation_function", "Tanh")
                vectors = functional.linear(vectors, weights["linear.weight"], weights.get("linear.bias"))
                # Like the library, take only torch's own activations.
                vectors = getattr(torch.nn, activation.rpartition(".")[2], torch.nn.Tanh)()(vectors)
        return vectors


def batches_by_length(
    rows: Sequence[Sequence[int]], tokenizer: PreTrainedTokenizerBase, encoder: PreTrainedModel
) -> Iterator[tuple[list[int], dict[str, torch.Tensor]]]:
    """The numbers of some rows of tokens, and the encoder's inputs for them."""
    for batch in batches_of_similar_length(list(map(len, rows))):
        input_ids = pad_rows([rows[at] for at in batch], tokenizer.pad_token_id)
        attention_mask = pad_rows([[1] * len(rows[at]) for at in batch], 0)
        inputs = {"input_ids": input_ids, "attention_mask": attention_mask}
        if hasattr(encoder.config, "type_vocab_size"):
            inputs["token_type_ids"] = torch.zeros_like(input_ids)
        yield batch, {name: each.to(encoder.device) for name, each in inputs.items()}


def _pool(states: torch.Tensor, mask: torch.Tensor, mode: str) -> torch.Tensor:
    """`(B, T, H)` to `(B, H)`, by one of sentence-transformers' modes."""
    if mode == "cls":
        return states[:, 0]
    if mode == "max":
        return states.masked_fill(mask[..., None] == 0, -torch.inf).amax(1)
    positions = mask * torch.arange(1, mask.shape[1] + 1, device=mask.device)
    if mode == "lasttoken":
        return torch.take_along_dim(states, positions.argmax(1)[:, None, None], dim=1)[:, 0]
    weights = (positions if mode == "weightedmean" else mask)[..., None]
    total = weights.sum(1).clamp(min=1)
    return (states * weights).sum(1) / (total.sqrt() if mode == "mean_sqrt_len_tokens" else total)

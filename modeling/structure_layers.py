"""From a character's parts to a vector. Shapes: N characters, L parts of each, H hidden size."""

from __future__ import annotations

import math

import torch
from torch import nn
from torch.nn import functional

from .configuration_structure import FIRST_COMPOSED_ID, StructureEmbeddingsConfig

# Each part weighs this much of the one before it, so that 呆 and 杏 differ.
PLACE_DECAY = 0.85
_NEVER = -1e4


def part_weights(part_ids: torch.Tensor, activations: torch.Tensor | float = 0.0) -> torch.Tensor:
    """`(N, L)` weights that add up to 1. Padding gets none."""
    by_place = torch.arange(part_ids.shape[-1], device=part_ids.device) * math.log(PLACE_DECAY)
    return torch.where(part_ids != 0, by_place + activations, _NEVER).softmax(-1)


class Composer(nn.Module):
    """A character is `centre`, the mean character, plus a weighted sum of its parts' vectors, `radius` long."""

    part_ids: torch.Tensor

    def __init__(self, config: StructureEmbeddingsConfig) -> None:
        super().__init__()
        self.parts = nn.Embedding(config.num_parts, config.hidden_size, padding_idx=0)
        self.centre = nn.Parameter(torch.zeros(config.hidden_size))
        self.radius = nn.Parameter(torch.ones(1))
        # The table, by code point.
        self.register_buffer("part_ids", torch.zeros(config.num_code_points, config.structure_length, dtype=torch.int))

    def sum_of_parts(self, part_ids: torch.Tensor) -> torch.Tensor:
        # Not `embedding_bag`, which becomes a loop over the characters in ONNX.
        weights = (part_weights(part_ids) * (part_ids != 0)).to(self.centre.dtype)
        return (self.parts(part_ids) * weights[..., None]).sum(-2)

    def forward(self, part_ids: torch.Tensor) -> torch.Tensor:
        """`(N, H)` embeddings from the parts alone."""
        # Sums are short, since parts explain only some of a character. Left so, all would look much the same.
        return self.centre + self.radius * functional.normalize(self.sum_of_parts(part_ids), dim=-1, eps=1e-4)


class StructureEmbeddings(nn.Embedding):
    """BERT's word embeddings, which also take composed characters. One that the table lacks is `[UNK]`."""

    def __init__(self, config: StructureEmbeddingsConfig) -> None:
        super().__init__(config.vocab_size, config.hidden_size, config.pad_token_id)
        self.config = config
        # A backbone has no table yet, and transformers 4 would reset a module of which some weights are missing.
        self.composer = Composer(config) if config.num_code_points else None

    def without_composed(self, ids: torch.Tensor) -> torch.Tensor:
        return ids.masked_fill(ids >= FIRST_COMPOSED_ID, self.config.unk_token_id)

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        embedded = super().forward(self.without_composed(input))
        if self.composer is None:
            return embedded
        code_points, table = input.flatten() - FIRST_COMPOSED_ID, self.composer.part_ids
        part_ids = table[code_points.masked_fill((code_points < 0) | (code_points >= len(table)), 0)]
        gates = (part_ids[:, 0] != 0).view(*input.shape, 1).to(embedded) * self.config.composition_gate
        composed = self.composer(part_ids).view_as(embedded).to(embedded)
        return embedded + gates * (composed - embedded)


class StructureActivation(nn.Module):
    """Weighs a character's parts by the encoder's state, from their difference and product, and sums them."""

    def __init__(self, config: StructureEmbeddingsConfig) -> None:
        super().__init__()
        width = max(config.hidden_size // 12, 8)
        self.dense = nn.Linear(2 * config.hidden_size, width)
        self.score = nn.Linear(width, 1, bias=False)

    def weights(self, part_ids: torch.Tensor, vectors: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        """`(N, L)`, for `(N, L, H)` vectors of parts and `(N, H)` states."""
        states = states.to(vectors.dtype)
        interaction = torch.cat([vectors - states[:, None], vectors * states[:, None]], dim=-1)
        activations = self.score(functional.gelu(self.dense(interaction))).squeeze(-1)
        return part_weights(part_ids, activations.float() / math.sqrt(states.shape[-1]))

    def forward(self, part_ids: torch.Tensor, vectors: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        return (self.weights(part_ids, vectors, states)[..., None] * vectors).sum(1)

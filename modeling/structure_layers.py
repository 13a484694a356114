"""From a character's parts to a vector. Shapes: N characters, L parts of each, H hidden size."""

from __future__ import annotations

import math

import torch
from torch import nn

from .configuration_structure import FIRST_COMPOSED_ID, StructureEmbeddingsConfig

# Each part weighs this much of the one before it, so that 呆 and 杏 differ.
PLACE_DECAY = 0.85


def part_weights(part_ids: torch.Tensor, activations: torch.Tensor | float = 0.0) -> torch.Tensor:
    """`(N, L)` weights that add up to 1. Padding gets none."""
    by_place = torch.arange(part_ids.shape[-1], device=part_ids.device) * math.log(PLACE_DECAY)
    return torch.where(part_ids != 0, by_place + activations, -torch.inf).softmax(-1)


class StructureEmbeddings(nn.Module):
    """A character is `centre`, the mean character, plus a weighted sum of its parts' vectors."""

    code_points: torch.Tensor
    part_ids: torch.Tensor

    def __init__(self, config: StructureEmbeddingsConfig) -> None:
        super().__init__()
        self.parts = nn.Embedding(config.num_parts, config.hidden_size, padding_idx=0)
        self.centre = nn.Parameter(torch.zeros(config.hidden_size))
        # The table, sorted by code point. Only composing on the way in reads it.
        count = config.num_composed_characters
        self.register_buffer("code_points", torch.zeros(count, dtype=torch.int32))
        self.register_buffer("part_ids", torch.zeros(count, config.structure_length, dtype=torch.int32))

    def compose(self, part_ids: torch.Tensor) -> torch.Tensor:
        """`(N, H)` embeddings from the parts alone."""
        return self.centre + self.sum_of_parts(part_ids)

    def sum_of_parts(self, part_ids: torch.Tensor) -> torch.Tensor:
        weights = part_weights(part_ids).to(self.centre.dtype)
        return nn.functional.embedding_bag(part_ids, self.parts.weight, mode="sum", per_sample_weights=weights)

    def forward(self, composed_ids: torch.Tensor) -> torch.Tensor:
        """`(N, H)` embeddings of characters that the vocabulary lacks."""
        code_points = (composed_ids - FIRST_COMPOSED_ID).int()
        if not torch.isin(code_points, self.code_points).all():
            raise ValueError("an input id stands for a character that this model lacks; use the model's own tokenizer")
        return self.compose(self.part_ids[torch.searchsorted(self.code_points, code_points)])


class StructureActivation(nn.Module):
    """Weighs a character's parts by the encoder's state, from their difference and product, and sums them."""

    def __init__(self, config: StructureEmbeddingsConfig) -> None:
        super().__init__()
        width = max(config.hidden_size // 12, 8)
        self.dense = nn.Linear(2 * config.hidden_size, width)
        self.score = nn.Linear(width, 1, bias=False)

    def weights(self, part_ids: torch.Tensor, vectors: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        """`(N, L)`, for `(N, L, H)` vectors of parts and `(N, H)` states."""
        interaction = torch.cat([vectors - states[:, None], vectors * states[:, None]], dim=-1)
        activations = self.score(nn.functional.gelu(self.dense(interaction))).squeeze(-1)
        return part_weights(part_ids, activations.float() / math.sqrt(states.shape[-1]))

    def forward(self, part_ids: torch.Tensor, vectors: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        return (self.weights(part_ids, vectors, states)[..., None] * vectors).sum(1)

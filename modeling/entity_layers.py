"""What the mechanisms share.

Shapes: B rows, T tokens, H hidden size, M mentions, C candidates, N entries in all rows, K most entries in a row.
"""

from __future__ import annotations

import math
from typing import Any, ClassVar

import torch
from torch import nn
from torch.nn import functional

from .entity_reading import Reading, shares
from .entity_store import NONE

INPUT, SPLICE, BETWEEN, BESIDE, OUTPUT = "input", "splice", "between", "beside", "output"
ATTENTION_SIZE = 128


class Mechanism(nn.Module):
    """Adds `gate * update` to the states at its `place`, as a share of each state's own size."""

    name: ClassVar[str]
    place: ClassVar[str]
    # The tables that it reads, besides `candidates`. A list goes by its name alone.
    tables: ClassVar[tuple[str, ...]] = ()
    first_gate: ClassVar[float] = 0.5

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.gate = nn.Parameter(torch.full((1,), self.first_gate))

    @classmethod
    def tables_for(cls, config: Any) -> set[str]:
        return {"candidates", *cls.tables}

    def update(self, states: torch.Tensor, reading: Reading) -> torch.Tensor:
        """`(B, T, H)`, with values of about 1."""
        raise NotImplementedError

    def forward(self, states: torch.Tensor, reading: Reading) -> Any:
        size = states.norm(dim=-1, keepdim=True) / math.sqrt(states.shape[-1])
        return states + (self.gate * size * self.update(states, reading)).to(states.dtype)


class Projection(nn.Linear):
    """From the space of a table of vectors into the model's. An infusion starts it as a least-squares fit."""

    def __init__(self, config: Any, table: str = "entity_vectors") -> None:
        super().__init__(config.table_shapes[table][1], config.hidden_size, bias=False)
        self.table = table


class RowAttention(nn.Module):
    """Each token attends to its row's entries, or to nothing."""

    def __init__(self, config: Any) -> None:
        super().__init__()
        size = min(config.hidden_size, ATTENTION_SIZE)
        self.ask, self.offer = nn.Linear(config.hidden_size, size), nn.Linear(config.hidden_size, size)

    def logits(self, states: torch.Tensor, keys: torch.Tensor, rows: torch.Tensor, reading: Reading) -> torch.Tensor:
        """`(B, T, 1 + K)`, for `(N, H)` keys in their sorted `rows`. The first is that of nothing."""
        asked, offered = self.ask(standard(states)), reading.by_row(self.offer(keys), rows)
        is_padding = ~reading.by_row(torch.ones_like(rows, dtype=torch.bool), rows)
        logits = (asked @ offered.mT / math.sqrt(asked.shape[-1])).masked_fill(is_padding[:, None], -torch.inf)
        return functional.pad(logits, (1, 0))

    def forward(self, states: torch.Tensor, values: torch.Tensor, reading: Reading) -> torch.Tensor:
        """`(B, T, H)`: what each token takes of the mentions' `(M, H)` values."""
        logits = self.logits(states, standard(reading.pool(states)) + values, reading.rows, reading)
        return logits.softmax(-1)[..., 1:].to(values.dtype) @ reading.by_row(values, reading.rows)


def standard(values: torch.Tensor) -> torch.Tensor:
    """With a mean of 0 and a variance of 1. Zeros stay."""
    return functional.layer_norm(values, values.shape[-1:], eps=1e-8)


def entity_vectors(reading: Reading, mechanism: str) -> torch.Tensor:
    """Each mention's, by its candidates' weights."""
    reading.used_entities(mechanism, reading.entities, reading.weights)
    return reading.mixed(reading.store["entity_vectors"][reading.entities])


TAG_TABLES = ("tags", "tag_tokens", "tag_facts", "facts")


def tag_vectors(reading: Reading, mechanism: str) -> torch.Tensor:
    """`(M, H)`. A tag's vector is the mean embedding of its words, so a new tag needs no training."""
    store = reading.store
    tags = store.padded("tags", reading.entities)
    distinct, places = tags.unique(return_inverse=True)
    tokens = store.padded("tag_tokens", distinct)
    embedded = reading.embed(tokens.clamp(min=0))
    vectors = standard((embedded * shares(tokens != NONE)[..., None].to(embedded.dtype)).sum(1))
    weights = reading.weights[..., None] * shares(tags != NONE).to(vectors.dtype)
    if reading.uses is not None:
        facts = store.padded("tag_facts", reading.entities)
        reading.used_facts(mechanism, facts, weights[..., :1].expand_as(facts))
    return (weights[..., None] * functional.embedding(places, vectors)).sum((1, 2))

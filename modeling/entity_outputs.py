"""Mechanisms beside the backbone and at its output.

Shapes: B rows, T tokens, H hidden size, M mentions, C candidates, F facts of a candidate.
"""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import nn
from torch.nn import functional
from transformers import BertConfig
from transformers.models.bert.modeling_bert import BertLayer

from .adapter_layers import IdentityLinear, ZeroLinear
from .entity_layers import (
    BESIDE,
    OUTPUT,
    TAG_TABLES,
    Mechanism,
    Projection,
    RowAttention,
    entity_vectors,
    standard,
    tag_vectors,
)
from .entity_reading import Reading
from .entity_store import NONE, RELATION, TAIL
from .unpadded import run_layer

HEAD_SIZE = 32


def padding_bias(is_real: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    return torch.zeros_like(is_real, dtype=dtype).masked_fill(~is_real, torch.finfo(dtype).min)[:, None, None]


class SideAdapter(nn.Module):
    """Narrow BERT layers that read the backbone's first, middle and last. A new one adds nothing."""

    def __init__(self, config: Any, width: int) -> None:
        super().__init__()
        self.depths = sorted({1, (config.num_hidden_layers + 1) // 2, config.num_hidden_layers})
        narrow = BertConfig(
            hidden_size=width,
            intermediate_size=4 * width,
            num_attention_heads=1 if width % HEAD_SIZE else width // HEAD_SIZE,
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
            attn_implementation="sdpa",
        )
        self.down = nn.ModuleList(nn.Linear(config.hidden_size, width) for _ in self.depths)
        self.blocks = nn.ModuleList(BertLayer(narrow) for _ in self.depths)
        self.up = ZeroLinear(width, config.hidden_size)

    def forward(self, reading: Reading) -> torch.Tensor:
        bias, states = padding_bias(reading.is_real, reading.layer_states[0].dtype), torch.tensor(0)
        for depth, down, block in zip(self.depths, self.down, self.blocks, strict=True):
            states = run_layer(block, states + down(reading.layer_states[depth]), bias)
        return self.up(states)


class SideAdapters(Mechanism):
    """One adapter for each source of knowledge (K-Adapter). None reads another, so a new one changes no earlier one."""

    name, place, first_gate = "side_adapters", BESIDE, 1.0

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.adapters = nn.ModuleList(SideAdapter(config, each["width"]) for each in config.side_adapters)

    @classmethod
    def tables_for(cls, config: Any) -> set[str]:
        return set()

    def update(self, states: torch.Tensor, reading: Reading) -> torch.Tensor:
        return torch.stack([adapter(reading) for adapter in self.adapters]).sum(0)


class Neighbours(nn.Module):
    """Attention over an entity's facts, asked by its own vector (JAKET) or by the text (CokeBERT, KELM)."""

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.by_text, self.project = config.neighbours == "text", Projection(config)
        self.sizes = [self.project.in_features, config.hidden_size]
        self.ask = ZeroLinear(self.sizes[self.by_text], sum(self.sizes))

    def forward(self, states: torch.Tensor, reading: Reading, mechanism: str) -> torch.Tensor:
        store, vectors = reading.store, reading.store["entity_vectors"]
        facts = store.padded("first_facts", reading.entities)
        triples = store["facts"][facts]
        tails = vectors[triples[..., TAIL]]
        asker = standard(reading.pool(states))[:, None] if self.by_text else vectors[reading.entities]
        for_tail, for_relation = self.ask(asker).expand(*facts.shape[:2], -1).split(self.sizes, -1)
        of_relations = (for_relation @ store["relation_vectors"].T).gather(-1, triples[..., RELATION].clamp(min=0))
        logits = ((tails @ for_tail[..., None])[..., 0] + of_relations) / math.sqrt(sum(self.sizes))
        weights = logits.masked_fill(facts == NONE, torch.finfo(logits.dtype).min).softmax(-1)
        weights = weights * reading.weights[..., None]
        reading.used_facts(mechanism, facts, weights)
        return self.project((weights[..., None] * tails).sum((1, 2)))


class EntityFusion(Mechanism):
    """`gelu(token W + entity M + b)` at each mention (ERNIE, eq. 31), to which all other tokens then attend."""

    name, place, tables = "fusion", OUTPUT, ("entity_vectors",)

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        size = config.hidden_size
        self.of_token, self.project = ZeroLinear(size, size), Projection(config)
        self.neighbours = None if config.neighbours == "none" else Neighbours(config)
        self.out, self.attention = IdentityLinear(size, size, bias=False), RowAttention(config)

    @classmethod
    def tables_for(cls, config: Any) -> set[str]:
        of_neighbours = {"facts", "first_facts", "relation_vectors"} if config.neighbours != "none" else set()
        return super().tables_for(config) | of_neighbours

    def update(self, states: torch.Tensor, reading: Reading) -> torch.Tensor:
        entities = self.project(entity_vectors(reading, self.name))
        if self.neighbours:
            entities = entities + self.neighbours(states, reading, self.name)
        fused = self.out(functional.gelu(self.of_token(standard(states)) + reading.spread(entities)))
        fused = fused * (reading.of_token != NONE)[..., None]
        return fused + self.attention(states, reading.pool(fused), reading)


class Pooled(Mechanism):
    """The row's entity vectors and metadata, joined to the state that the pooler reads (Ostendorff et al., 2019).

    The metadata are the entities' tags, and the number of mentions.
    """

    name, place, tables, first_gate = "pooled", OUTPUT, ("entity_vectors", *TAG_TABLES), 1.0

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        size = config.hidden_size
        self.project = Projection(config)
        self.join = nn.Sequential(nn.Linear(3 * size + 1, size), nn.GELU(), ZeroLinear(size, size))

    def update(self, states: torch.Tensor, reading: Reading) -> torch.Tensor:
        counts = reading.rows.bincount(minlength=len(states))[:, None].to(states.dtype)
        entities, tags = (
            reading.by_row(each, reading.rows).sum(1) / counts.clamp(min=1)
            for each in (self.project(entity_vectors(reading, self.name)), tag_vectors(reading, self.name))
        )
        joined = self.join(torch.cat([standard(states[:, 0]), entities, tags, counts.log1p()], -1))
        return functional.pad(((entities + tags + joined) * (counts > 0))[:, None], (0, 0, 0, states.shape[1] - 1))

"""Mechanisms between layers.

Shapes: B rows, T tokens, H hidden size, M mentions, C candidates, N keys in all rows, K most keys in a row.
"""

from __future__ import annotations

import math
from typing import Any, ClassVar, NamedTuple

import torch
from torch import nn
from torch.nn import functional

from .adapter_layers import ZeroLinear
from .entity_layers import BETWEEN, Mechanism, Projection, RowAttention, standard
from .entity_reading import Reading, shares
from .entity_store import NONE, RELATION, TAIL, ranks_in

# Cosines become logits by this.
SHARPNESS = 20
SCORES_AT_ONCE = 1 << 26


class Linker(Mechanism):
    """Chooses among a mention's candidates or none, and lets every token attend to the choices (KnowBERT).

    The mechanisms after it read the candidates by its weights.
    """

    name, place, tables = "linker", BETWEEN, ("entity_vectors",)

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.project, self.attention = Projection(config), RowAttention(config)
        self.ask = ZeroLinear(config.hidden_size, config.hidden_size)

    def update(self, states: torch.Tensor, reading: Reading) -> torch.Tensor:
        candidates = self.project(reading.store["entity_vectors"][reading.entities])
        context = standard(reading.pool(states))
        logits = ((context + self.ask(context))[:, None] * candidates).sum(-1) / math.sqrt(states.shape[-1])
        logits = functional.pad(logits.masked_fill(reading.entities == NONE, -torch.inf), (1, 0))
        reading.weights = logits.softmax(-1)[:, 1:].to(reading.weights.dtype)
        reading.used_entities(self.name, reading.entities, reading.weights)
        linked = reading.mixed(candidates)
        return reading.spread(linked) + self.attention(states, linked, reading)


class EntityMemory(Mechanism):
    """Reads the nearest of all entities' vectors (Entities as Experts). The query starts as the candidates' own."""

    name, place = "entity_memory", BETWEEN
    tables: ClassVar[tuple[str, ...]] = ("entity_vectors",)

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.retrieved, self.project = config.retrieved, Projection(config, self.tables[0])
        self.ask = ZeroLinear(config.hidden_size, self.project.in_features)

    def own_entries(self, reading: Reading) -> torch.Tensor:
        """`(M, C, any)`: the candidates' entries."""
        return reading.entities[..., None]

    def entities_of(self, entries: torch.Tensor, reading: Reading) -> torch.Tensor:
        return entries

    def update(self, states: torch.Tensor, reading: Reading) -> torch.Tensor:
        memory, own = reading.store[self.tables[0]], self.own_entries(reading)
        query = reading.mixed((shares(own != NONE)[..., None].to(memory.dtype) * memory[own]).sum(2))
        query = query + self.ask(standard(reading.pool(states)))
        entries = self._nearest(query, memory[:NONE])
        # An entity that has no entry would get any, by a query of zeros.
        is_known = (own != NONE).flatten(1).any(1, keepdim=True)
        retrieved = memory[entries]
        weights = (SHARPNESS * (query[:, None] * retrieved).mean(-1)).softmax(-1) * is_known
        reading.used_entities(self.name, self.entities_of(entries, reading).where(is_known, NONE), weights)
        return reading.spread(self.project((weights[..., None] * retrieved).sum(1)))

    @torch.no_grad()
    def _nearest(self, query: torch.Tensor, memory: torch.Tensor) -> torch.Tensor:
        parts = query.split(max(1, SCORES_AT_ONCE // (len(memory) or 1)))
        return torch.cat([(part @ memory.T).topk(min(self.retrieved, len(memory))).indices for part in parts])


class MentionMemory(EntityMemory):
    """The same over encoded mentions from a corpus (TOME)."""

    name, tables = "mention_memory", ("mention_vectors", "mention_entities", "mentions")

    def own_entries(self, reading: Reading) -> torch.Tensor:
        return reading.store.padded("mentions", reading.entities)

    def entities_of(self, entries: torch.Tensor, reading: Reading) -> torch.Tensor:
        return reading.store["mention_entities"][entries]


class FactScores(NamedTuple):
    """`logits` is `(B, 1 + K)`, and starts with that of no fact. `facts` is `(B, K)`: one of each key's."""

    logits: torch.Tensor
    facts: torch.Tensor


class FactMemory(Mechanism):
    """Every token attends to the facts about its row's entities (Facts as Experts).

    A key is a mention with one of its relations, and the value the mean vector of all tails that it has by that.
    """

    name, place = "fact_memory", BETWEEN
    tables = ("entity_vectors", "relation_vectors", "facts", "keys", "key_facts")

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        size, self.project, self.attention = config.hidden_size, Projection(config), RowAttention(config)
        self.of_wording = nn.Sequential(nn.Linear(2 * size, size), nn.GELU(), nn.Linear(size, size))
        self.telling = nn.Linear(size, 1, bias=False)
        self.of_mention = nn.Linear(size, size, bias=False)

    def update(self, states: torch.Tensor, reading: Reading) -> torch.Tensor:
        store = reading.store
        candidates, keys = store.flat("keys", reading.entities.flatten())
        mentions = candidates // reading.entities.shape[1]
        rows, facts = reading.rows[mentions], store.padded("key_facts", keys, 1)[:, 0]
        offered = self.of_mention(standard(reading.pool(states)))[mentions]
        offered = offered + store["relation_vectors"][store["facts"][facts, RELATION]]
        priors = reading.by_row(reading.weights.flatten()[candidates].float().clamp(min=1e-9).log(), rows)
        logits = (
            self.attention.logits(self._queries(states, reading), offered, rows, reading)
            + functional.pad(priors, (1, 0))[:, None]
        )
        # A row asks at its first mask or, with none, at `[CLS]`.
        asking = logits[torch.arange(len(logits), device=rows.device), reading.is_mask.int().argmax(1)]
        reading.fact_scores = FactScores(asking, reading.by_row(facts, rows, NONE))
        if reading.uses is not None:
            owners, read = store.flat("key_facts", keys)
            weights = asking.softmax(-1)[rows, 1 + ranks_in(rows)] / store.lengths("key_facts", keys)
            reading.used_facts(self.name, read, weights[owners], mentions[owners])
        values = reading.by_row(self.project(_mean_tails(keys, reading)), rows)
        return logits.softmax(-1)[..., 1:].to(values.dtype) @ values

    def _queries(self, states: torch.Tensor, reading: Reading) -> torch.Tensor:
        """A frozen backbone's state at a mask says little about the relation, which the words around the names do."""
        states, is_around = standard(states), reading.is_real & (reading.of_token == NONE)
        telling = self.telling(states)[..., 0]
        weights = telling.masked_fill(~is_around, torch.finfo(telling.dtype).min).softmax(-1).to(states.dtype)
        return self.of_wording(torch.cat([states, standard(weights[:, None] @ states).expand_as(states)], -1))


def _mean_tails(keys: torch.Tensor, reading: Reading) -> torch.Tensor:
    """Once for each distinct key, since one may have thousands."""
    store, (keys, places) = reading.store, keys.unique(return_inverse=True)
    lengths, tails = store.lengths("key_facts", keys), store["facts"][store.flat("key_facts", keys)[1], TAIL]
    return standard(functional.embedding_bag(tails, store["entity_vectors"], lengths.cumsum(0) - lengths))[places]

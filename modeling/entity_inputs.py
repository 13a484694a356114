"""Mechanisms at the input.

Shapes: B rows, T tokens, H hidden size, M mentions, N branches in all rows, S most spliced tokens in a row.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn import functional

from .adapter_layers import IdentityLinear
from .entity_layers import INPUT, SPLICE, TAG_TABLES, Mechanism, Projection, entity_vectors, tag_vectors
from .entity_reading import Reading
from .entity_store import NONE, RELATION, TAIL, ranks_in


class Tags(Mechanism):
    """An entity's tags, added to its mention's tokens (SentiLARE, SenseBERT, LUKE, notes on rare words)."""

    name, place, tables, first_gate = "tags", INPUT, TAG_TABLES, 1.0

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.transform = IdentityLinear(config.hidden_size, config.hidden_size, bias=False)

    def update(self, states: torch.Tensor, reading: Reading) -> torch.Tensor:
        has_tags = reading.store.lengths("tags", reading.entities) > 0
        reading.used_entities(self.name, reading.entities.masked_fill(~has_tags, NONE), reading.weights)
        return reading.spread(self.transform(tag_vectors(reading, self.name)))


class EntityEmbedding(Mechanism):
    """An entity's vector, mapped linearly into the space of tokens and added to its mention's (E-BERT)."""

    name, place, tables, first_gate = "entity_embedding", INPUT, ("entity_vectors",), 1.0

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.project = Projection(config)

    def update(self, states: torch.Tensor, reading: Reading) -> torch.Tensor:
        return reading.spread(self.project(entity_vectors(reading, self.name)))


class Sequence(NamedTuple):
    """What the layers run on. `bias` is added to attention's scores, and is `(B, 1, 1 or T, T)`."""

    embeddings: torch.Tensor
    segments: torch.Tensor
    positions: torch.Tensor
    bias: torch.Tensor


class SentenceTree(Mechanism):
    """Facts and descriptions as branches on a mention (K-BERT).

    A branch sees itself and its mention, and only that mention sees it. Its positions go on from the mention's, while
    the text keeps its own. Branches are appended after the text and dropped at the end, so they take none of its room.
    The gate multiplies the attention that they get. It does not train, so attention needs no gradient for its mask.
    """

    name, place, tables = "sentence_tree", SPLICE, ("facts", "first_facts", "name_tokens", "relation_tokens")

    def __init__(self, config: Any) -> None:
        nn.Module.__init__(self)
        self.config = config
        self.register_buffer("gate", torch.ones(1))
        self.marker = nn.Parameter(torch.zeros(config.hidden_size))

    @classmethod
    def tables_for(cls, config: Any) -> set[str]:
        return super().tables_for(config) | ({"description_tokens"} if config.splice_descriptions else set())

    def forward(self, text: Sequence, reading: Reading) -> Sequence:  # type: ignore[override]
        mentions, tokens = self._branches(reading)
        branches = (is_token := tokens != NONE).nonzero()[:, 0]
        mentions = mentions[branches]
        rows, last = reading.rows[mentions], (reading.starts + reading.lengths - 1)[mentions]
        positions = text.positions[rows, last] + 1 + ranks_in(branches)

        def after(own: torch.Tensor, spliced: torch.Tensor) -> torch.Tensor:
            return torch.cat([own, reading.by_row(spliced, rows)], 1)

        return Sequence(
            after(text.embeddings, reading.embed(tokens[is_token]) + self.marker),
            after(text.segments, text.segments[rows, last]),
            after(text.positions, positions.clamp(max=self.config.max_position_embeddings - 1)),
            self._bias(text.bias, reading, *(reading.by_row(each, rows, NONE) for each in (mentions, branches))),
        )

    def _branches(self, reading: Reading) -> tuple[torch.Tensor, torch.Tensor]:
        """Each branch's mention, and its tokens with gaps of `NONE`.

        No mention gets a second before all have one, and in each round a name that comes again waits for the others.
        """
        store, entities, most = reading.store, reading.entities, self.config.spliced_facts
        # A mention's candidates take turns.
        facts = store.padded("first_facts", entities, most).mT.flatten(1)
        facts = facts.masked_fill((facts != NONE).cumsum(1) > most, NONE)
        triples = store["facts"][facts]
        parts = store.padded("relation_tokens", triples[..., RELATION]), store.padded("name_tokens", triples[..., TAIL])
        tokens = torch.cat(parts, -1)
        if self.config.splice_descriptions:
            tokens = _joined(store.padded("description_tokens", entities), tokens)
        lengths = (tokens != NONE).sum(-1)
        mentions, slots = lengths.nonzero().T.contiguous()
        turns = reading.rows[mentions] * lengths.shape[1] + ranks_in(mentions)
        order = (2 * turns + _is_repeated(reading)[mentions]).argsort(stable=True)
        mentions, slots = mentions[order], slots[order]
        rows = reading.rows[mentions]
        spent = reading.by_row(lengths[mentions, slots], rows).cumsum(1)[rows, ranks_in(rows)]
        mentions, slots = (each[spent <= self.config.max_spliced_tokens] for each in (mentions, slots))
        if reading.uses is not None:
            self._record(reading, facts, torch.zeros_like(lengths).index_put((mentions, slots), lengths.new_ones(())))
        return mentions, tokens[mentions, slots]

    def _record(self, reading: Reading, facts: torch.Tensor, is_kept: torch.Tensor) -> None:
        weights = is_kept / is_kept.sum(1, keepdim=True)
        of_descriptions, of_facts = weights.tensor_split([-facts.shape[1]], 1)
        reading.used_facts(self.name, facts.where(of_facts > 0, NONE), of_facts)
        if self.config.splice_descriptions:
            reading.used_entities(self.name, reading.entities.where(of_descriptions > 0, NONE), of_descriptions)

    def _bias(self, bias: torch.Tensor, reading: Reading, mentions: torch.Tensor, branches: torch.Tensor) -> Any:
        """`(B, 1, T + S, T + S)`, from the `(B, S)` mention and branch of each spliced token."""
        hidden = torch.finfo(bias.dtype).min
        is_own = (reading.of_token[..., None] == mentions[:, None]) & (mentions[:, None] != NONE)
        to_branch = self.gate.log().to(bias.dtype).clamp(min=hidden).where(is_own, hidden)
        of_text = torch.cat([bias[:, 0].expand(-1, is_own.shape[1], -1), to_branch], 2)
        branch_sees = torch.cat([is_own.mT, branches[..., None] == branches[:, None]], 2)
        return torch.cat([of_text, bias.new_zeros(()).where(branch_sees, hidden)], 1)[:, None]


def _is_repeated(reading: Reading) -> torch.Tensor:
    """`(M,)`: whether a mention's row has had its name before."""
    keys, order = (reading.names * len(reading.is_real) + reading.rows).sort(stable=True)
    return (ranks_in(keys) > 0)[order.argsort()]


def _joined(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    width = max(first.shape[-1], second.shape[-1])
    return torch.cat([functional.pad(each, (0, width - each.shape[-1]), value=NONE) for each in (first, second)], 1)

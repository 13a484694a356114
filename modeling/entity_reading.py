"""One batch's mentions, as mechanisms see them.

Shapes: B rows, T tokens, H hidden size, M mentions in all rows, C candidates of a mention.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch.nn import functional

from .entity_store import HEAD, NONE, Store, ranks_in, width_for

# As in `tokenization_entities.py`, which a model's code cannot import.
SEGMENTS = 2


class Use(NamedTuple):
    """For the mention at tokens `start` to `end` of a row, a mechanism read an entity, or a fact about it."""

    mechanism: str
    row: int
    start: int
    end: int
    entity: int
    fact: int | None
    weight: float


class Reading:
    """
    Attributes:
        of_token: `(B, T)`, each token's mention, or `NONE`.
        rows, starts, lengths, names: `(M,)`, where each mention is, and its name's number.
        entities, weights: `(M, C)`. The weights are even, until a linker has chosen.
        layer_states: The embeddings, and the states after each layer that has run.
        uses: What the mechanisms have read, if that is asked for.
    """

    def __init__(
        self, bert: Any, types: torch.Tensor, is_real: torch.Tensor, is_mask: torch.Tensor, records: bool
    ) -> None:
        self.store: Store = bert.store
        self.embed, self.is_real, self.is_mask = bert.get_input_embeddings(), is_real, is_mask
        self.segments, marks = types % SEGMENTS, types // SEGMENTS * is_real
        self.of_token, is_start = _mentions_in(marks)
        is_hidden = torch.isin(self.of_token, self.of_token[is_mask])
        self.of_token, is_start = _mentions_in(marks.masked_fill(is_hidden, 0))
        self.rows, self.starts = is_start.nonzero().T.contiguous()
        self.lengths = self.of_token[self.of_token != NONE].bincount()
        self.names = names = (marks[is_start] - 1) // 2
        if len(names) and names.max() + 1 >= sum(bert.config.table_shapes.get("candidates_starts", ())):
            raise ValueError("token_type_ids name an entity that this model lacks; use the tokenizer saved with it")
        self.entities = self.store.padded("candidates", names) if bert.config.table_shapes else names[:, None]
        self.weights = shares(self.entities != NONE).to(bert.dtype)
        self.layer_states: list[torch.Tensor] = []
        self.uses: list[Use] | None = [] if records else None
        self.fact_scores: Any = None

    def pool(self, states: torch.Tensor) -> torch.Tensor:
        """`(M, H)`: each mention's mean state."""
        inside = self.of_token != NONE
        sums = states.new_zeros(len(self.rows), states.shape[-1]).index_add(0, self.of_token[inside], states[inside])
        return sums / self.lengths[:, None]

    def spread(self, values: torch.Tensor) -> torch.Tensor:
        """`(M, H)` to `(B, T, H)`, with zeros outside the mentions."""
        return functional.embedding(self.of_token + 1, functional.pad(values, (0, 0, 1, 0)))

    def mixed(self, values: torch.Tensor) -> torch.Tensor:
        """`(M, C, H)` to `(M, H)`, by the candidates' weights."""
        return (self.weights[..., None] * values).sum(1)

    def by_row(self, values: torch.Tensor, rows: torch.Tensor, filler: float = 0) -> torch.Tensor:
        """`(N, ...)` values with their sorted `rows`, as `(B, most in a row, ...)`."""
        slots = ranks_in(rows)
        padded = values.new_full((len(self.is_real), width_for(slots + 1), *values.shape[1:]), filler)
        return padded.index_put((rows, slots), values)

    def used_entities(self, mechanism: str, entities: torch.Tensor, weights: torch.Tensor) -> None:
        """Both are `(M, ...)`."""
        if self.uses is not None:
            mentions = (is_used := entities != NONE).nonzero()[:, 0]
            self._note(mechanism, mentions, entities[is_used], [None] * len(mentions), weights[is_used])

    def used_facts(
        self, mechanism: str, facts: torch.Tensor, weights: torch.Tensor, mentions: torch.Tensor | None = None
    ) -> None:
        """Both are `(M, ...)`, or else each fact's mention is given."""
        if self.uses is not None:
            is_used = facts != NONE
            mentions, facts = is_used.nonzero()[:, 0] if mentions is None else mentions[is_used], facts[is_used]
            self._note(mechanism, mentions, self.store["facts"][facts, HEAD], facts.tolist(), weights[is_used])

    def _note(self, mechanism: str, mentions: Any, entities: Any, facts: list[Any], weights: Any) -> None:
        places = torch.stack([self.rows, self.starts, self.starts + self.lengths], 1)[mentions].tolist()
        read = zip(places, entities.tolist(), facts, weights.tolist(), strict=True)
        self.uses += [Use(mechanism, *place, *rest) for place, *rest in read]  # type: ignore[operator]


def shares(is_there: torch.Tensor) -> torch.Tensor:
    """Even weights along the last axis."""
    return is_there / is_there.sum(-1, keepdim=True).clamp(min=1)


def _mentions_in(marks: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Each token's mention, and which tokens start one. A window may have cut a mention's first token off."""
    names = (marks - 1) // 2
    is_start = (marks > 0) & ((marks % 2 == 1) | (names != functional.pad(names, (1, -1), value=NONE)))
    return (is_start.flatten().cumsum(0).view_as(marks) - 1).masked_fill(marks == 0, NONE), is_start

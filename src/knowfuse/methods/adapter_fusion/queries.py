"""`head [SEP] relation` as tokens, and the training examples that are made of it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch

from ...knowledge.graphs.graph import HEAD, RELATION, TAIL, Graph
from ...tokenization.padding import pad_rows
from ...tokenization.plain_text import PlainTextEncoder
from ...training.examples import Examples


class Query(NamedTuple):
    """`labels` are the positions of its right tails among the group's."""

    input_ids: list[int]
    token_type_ids: list[int]
    labels: Sequence[int] = ()


class QueryBuilder:
    def __init__(self, tokenizer: Any, max_length: int, type_vocab_size: int) -> None:
        encode = PlainTextEncoder(tokenizer)
        self.tokens = cache(lambda text: encode(text)[:max_length])
        self.mask = tokenizer.mask_token_id
        self.start, self.separator, self.second_type = (
            tokenizer.cls_token_id,
            tokenizer.sep_token_id,
            type_vocab_size > 1,
        )

    def name(self, text: str) -> Query:
        ids = [self.start, *self.tokens(text), self.separator]
        return Query(ids, [0] * len(ids))

    def ask(self, head: str, relation: str) -> Query:
        first, second = self.name(head), [*self.tokens(relation), self.separator]
        return Query(first.input_ids + second, first.token_type_ids + [int(self.second_type)] * len(second))

    def ask_all(self, graph: Graph, triples: np.ndarray, described: bool) -> list[Query]:
        heads = graph.names(triples[:, HEAD], described)
        return [self.ask(head, graph.relations[at]) for head, at in zip(heads, triples[:, RELATION], strict=True)]


class TailExamples(Examples):
    """A head and a relation with all their tails: one pass through the encoder gives the loss of each of those triples.

    `triples` must be sorted, as a graph's are. `tails` are the classes, also sorted. Default: those of the triples.
    """

    def __init__(
        self,
        graph: Graph,
        triples: np.ndarray,
        builder: QueryBuilder,
        described: bool,
        seed: int,
        tails: np.ndarray | None = None,
    ) -> None:
        self.tails = np.unique(triples[:, TAIL]) if tails is None else tails
        self.labels = self.tails.searchsorted(triples[:, TAIL])
        starts = np.flatnonzero(np.diff(triples[:, [HEAD, RELATION]], axis=0, prepend=-1).any(1))
        heads, self.head_of = np.unique(triples[starts, HEAD], return_inverse=True)
        self.heads, self.relations, self.builder = graph.names(heads, described), graph.relations, builder
        self.relation_of, self.bounds = triples[starts, RELATION], np.append(starts, len(triples))
        self._keys = self._keys_of(triples[starts])
        super().__init__(len(starts), seed)

    def queries_of(self, triples: np.ndarray) -> list[int]:
        """The indices of the examples that have these triples."""
        return np.flatnonzero(np.isin(self._keys, self._keys_of(triples))).tolist()

    def _keys_of(self, triples: np.ndarray) -> np.ndarray:
        return triples[:, HEAD].astype(np.int64) * len(self.relations) + triples[:, RELATION]

    def build(self, index: int, random: Random) -> Query:
        ids, types, _ = self.builder.ask(self.heads[self.head_of[index]], self.relations[self.relation_of[index]])
        return Query(ids, types, self.labels[self.bounds[index] : self.bounds[index + 1]].tolist())

    @cached_property
    def lengths(self) -> list[int]:
        heads, relations = (
            np.array([len(self.builder.tokens(text)) for text in texts]) for texts in (self.heads, self.relations)
        )
        return (heads[self.head_of] + relations[self.relation_of] + len(self.builder.ask("", "").input_ids)).tolist()


def collate_queries(queries: Sequence[Query]) -> dict[str, torch.Tensor]:
    batch = {
        # Padding is masked, so any token serves.
        "input_ids": pad_rows([query.input_ids for query in queries], 0),
        "token_type_ids": pad_rows([query.token_type_ids for query in queries], 0),
        "attention_mask": pad_rows([[1] * len(query.input_ids) for query in queries], 0),
    }
    if queries[0].labels:
        batch["labels"] = pad_rows([query.labels for query in queries])
    return batch

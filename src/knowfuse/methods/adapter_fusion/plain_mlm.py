"""The control: the same adapter, queries and steps, with plain MLM on `head [SEP] relation tail`."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from random import Random
from typing import Any

import torch
from torch.nn import functional

from ...modeling.checkpoint import share_of_step
from ...modeling.unpadded import encode
from ...tokenization.padding import PADDING
from ...training.examples import Examples
from ..masking import mask_tokens
from .queries import Query, TailExamples
from .tail_predictor import TailClassifier, TailPredictor


class MaskedTriples(Examples):
    """Each epoch, a query gets one of its tails. Its `labels` are the masked tokens."""

    def __init__(self, queries: TailExamples, tail_names: Sequence[Query], mask_id: int, config: Any) -> None:
        super().__init__(len(queries), queries.seed)
        self.queries, self.tail_names, self.mask_id, self.config = queries, tail_names, mask_id, config

    def build(self, index: int, random: Random) -> Query:
        query = self.queries.build(index, random)
        *tail, separator = self.tail_names[random.choice(query.labels)].input_ids[1:]
        ids = [*[*query.input_ids[:-1], *tail][: self.config.max_position_embeddings - 1], separator]
        inputs, targets = mask_tokens(ids, self.mask_id, self.config.vocab_size, random, keep=separator)
        return Query(inputs, query.token_type_ids + query.token_type_ids[-1:] * (len(ids) - len(query[0])), targets)


class MaskPredictor(TailPredictor):
    """The tail classifier stays as it starts. A copy of the MLM head's hidden layer trains, and is not kept."""

    def __init__(self, encoder: Any, classifier: TailClassifier, mlm_head: Any) -> None:
        super().__init__(encoder, classifier.requires_grad_(False))
        self.transform = copy.deepcopy(mlm_head.predictions.transform).requires_grad_(True)
        self.decoder = mlm_head.predictions.decoder

    def forward(
        self, labels: torch.Tensor | None = None, num_items_in_batch: Any = None, **inputs: torch.Tensor
    ) -> dict[str, torch.Tensor]:
        assert labels is not None, "it only trains; `score` ranks the tails"
        is_target = labels != PADDING
        logits = self.decoder(self.transform(encode(self.encoder, is_target, **inputs)[0][is_target]))
        loss = functional.cross_entropy(logits.float(), labels[is_target])
        return {"loss": share_of_step(loss, labels, num_items_in_batch)}

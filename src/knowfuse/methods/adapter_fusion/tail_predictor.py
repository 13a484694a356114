"""The model that teaches an adapter: the encoder, and a classifier over one group's tails.

Shapes: B queries, T tokens, H hidden size, C tails, K the most tails of a query.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from ...modeling.checkpoint import share_of_step
from ...modeling.unpadded import encode
from ...tokenization.padding import PADDING
from .queries import Query, collate_queries

SCALE = 20


class TailClassifier(nn.Module):
    """A linear layer over the query's direction, whose rows start as the directions of the tails' own names.

    Directions are taken from the centre of those names, since all of a BERT's states point much the same way.
    A tail that is not open can never be the answer, and gets no gradient.
    """

    is_open: torch.Tensor

    def __init__(self, num_tails: int, hidden_size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(num_tails, hidden_size))
        self.bias = nn.Parameter(torch.zeros(num_tails))
        self.centre = nn.Parameter(torch.zeros(hidden_size), requires_grad=False)
        self.register_buffer("is_open", torch.ones(num_tails, dtype=torch.bool), persistent=False)

    @classmethod
    def starting_from(cls, names: torch.Tensor, is_open: torch.Tensor | None = None) -> TailClassifier:
        """`names` are the tails' own names, encoded: `(C, H)`."""
        classifier = cls(*names.shape).to(names.device)
        with torch.no_grad():
            if is_open is not None:
                classifier.is_open.copy_(is_open)
            classifier.centre.copy_(names[classifier.is_open].mean(0))
            classifier.weight.copy_(functional.normalize(names - classifier.centre, dim=-1))
        return classifier

    def forward(self, pooled: torch.Tensor) -> torch.Tensor:
        # Half precision would tie many of thousands of tails.
        with torch.autocast(pooled.device.type, enabled=False):
            query = SCALE * functional.normalize(pooled.float() - self.centre, dim=-1)
            return functional.linear(query, self.weight, self.bias).masked_fill(~self.is_open, -torch.inf)


class TailPredictor(nn.Module):
    """Run it inside `encoder.using_groups([group])`. Its loss is the mean over triples of the tail's cross-entropy."""

    accepts_loss_kwargs = True

    def __init__(self, encoder: Any, classifier: TailClassifier) -> None:
        super().__init__()
        self.encoder, self.classifier = encoder, classifier

    def forward(
        self, labels: torch.Tensor | None = None, num_items_in_batch: Any = None, **inputs: torch.Tensor
    ) -> dict[str, torch.Tensor]:
        """`labels` is `(B, K)`, padded with -100."""
        scores = self.classifier(pool(self.encoder, inputs))
        if labels is None:
            return {"scores": scores}
        losses = -scores.log_softmax(-1).gather(1, labels.clamp(min=0))[labels != PADDING]
        return {"loss": share_of_step(losses.mean(), labels, num_items_in_batch)}

    def gradient_checkpointing_enable(self, **kwargs: Any) -> None:
        # What transformers 4 calls. Its default kind passes no gradient to an adapter whose input is frozen.
        self.encoder.gradient_checkpointing_enable({"use_reentrant": False})

    def activation_checkpointing_enable(self, **kwargs: Any) -> None:
        self.encoder.activation_checkpointing_enable(**kwargs)

    @torch.no_grad()
    def score(self, queries: Sequence[Query], batch_size: int) -> Iterator[tuple[int, torch.Tensor]]:
        """Each query's position and its `(C,)` scores, in no particular order."""
        for positions, pooled in pool_all(self.encoder, queries, batch_size):
            yield from zip(positions, self.classifier(pooled).cpu(), strict=True)


def pool(encoder: Any, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
    """`(B, H)`: the mean state of each row's tokens."""
    mask = inputs["attention_mask"]
    return (encode(encoder, mask, **inputs)[0] * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


@torch.no_grad()
def pool_all(encoder: Any, queries: Sequence[Query], batch_size: int) -> Iterator[tuple[list[int], torch.Tensor]]:
    """Batches of similar length: the queries' positions, and their mean states."""
    order = sorted(range(len(queries)), key=lambda at: len(queries[at].input_ids))
    encoder.eval()
    for start in range(0, len(order), batch_size):
        positions = order[start : start + batch_size]
        batch = collate_queries([queries[at] for at in positions])
        yield positions, pool(encoder, {name: each.to(encoder.device) for name, each in batch.items()})


def encode_names(encoder: Any, names: Sequence[Query], batch_size: int) -> torch.Tensor:
    """`(C, H)`, by the backbone alone."""
    encoded = torch.empty(len(names), encoder.config.hidden_size, device=encoder.device)
    with encoder.using_groups([]):
        for positions, pooled in pool_all(encoder, names, batch_size):
            encoded[positions] = pooled.float()
    return encoded

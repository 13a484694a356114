"""BERT for a caller that says which states it reads: no layer runs on padding, and the last only where it is read.

The stock layers do the work, on all rows' tokens as one row. Only attention has to know where a row ends.

Shapes: B rows, T tokens, H hidden size, N real tokens in all rows, A heads, D head size.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional
from transformers.modeling_outputs import BaseModelOutputWithPooling
from transformers.models.bert.modeling_bert import BertAttention, BertModel

FIRST_TOKEN = slice(0, 1)
# From this width, a CPU is quicker with one call of attention per row than with one call on a padded batch.
_LONG_ROWS = 96
_INPUTS = ("input_ids", "token_type_ids", "position_ids", "inputs_embeds")


class Tokens:
    """Some of a `(B, T)` batch's places. Layers get it in place of a mask, and then give states only at `kept`."""

    def __init__(self, mask: torch.Tensor, kept: torch.Tensor | None = None) -> None:
        self.mask, self.kept, self.places = mask, kept, mask.flatten().nonzero()[:, 0]
        self.is_full = len(self.places) == mask.numel()

    def pack(self, states: torch.Tensor) -> torch.Tensor:
        """`(B, T, H)` to `(1, N, H)`."""
        states = states.flatten(0, 1)[None]
        return states if self.is_full else states.index_select(1, self.places)

    def unpack(self, states: torch.Tensor) -> torch.Tensor:
        """`(1, N, H)` to `(B, T, H)`, with zeros at the other places."""
        if not self.is_full:
            states = states.new_zeros(1, self.mask.numel(), states.shape[-1]).index_copy_(1, self.places, states)
        return states.view(*self.mask.shape, -1)

    def attend(self, projections: list[torch.Tensor], head_size: int, dropout: float) -> torch.Tensor:
        """Attention within each row, for `(1, N, H)` queries, keys and values."""

        def attention(*inputs: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
            query, key, value = (each.unflatten(-1, (-1, head_size)).transpose(1, 2) for each in inputs)  # (B, A, T, D)
            return _attention(query, key, value, mask, dropout).transpose(1, 2).flatten(2)

        if self.mask.is_cpu and self.mask.shape[1] >= _LONG_ROWS:
            lengths = [length for length in self.mask.sum(1).tolist() if length]
            return torch.cat(list(map(attention, *(each.split(lengths, 1) for each in projections))), 1)
        mask = None if self.is_full else self.mask[:, None, None]
        return self.pack(attention(*map(self.unpack, projections), mask=mask))


def _attention(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: torch.Tensor | None, dropout: float
) -> torch.Tensor:
    if not (query.is_cpu and query.dtype == torch.bfloat16 and query.requires_grad):
        return functional.scaled_dot_product_attention(query, key, value, mask, dropout)
    # There, the fused kernel's backward pass takes up to ten times as long as the formula's.
    logits = query @ key.mT * query.shape[-1] ** -0.5
    if mask is not None:
        logits = logits.masked_fill(~mask, torch.finfo(logits.dtype).min)
    return functional.dropout(logits.softmax(-1), dropout) @ value


class UnpaddedAttention(BertAttention):
    """The stock attention, which also takes `Tokens` for a mask."""

    def forward(self, hidden_states: torch.Tensor, attention_mask: Any = None, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(tokens := attention_mask, Tokens):
            return super().forward(hidden_states, attention_mask, *args, **kwargs)
        own = self.self
        projections = [project(hidden_states) for project in (own.query, own.key, own.value)]
        context = tokens.attend(projections, own.attention_head_size, own.dropout.p * self.training)
        if tokens.kept is not None:
            context, hidden_states = context[:, tokens.kept], hidden_states[:, tokens.kept]
        return self.output(context, hidden_states), None


def allow_unpadding(bert: Any) -> None:
    for layer in bert.encoder.layer:
        layer.attention.__class__ = UnpaddedAttention


def run_layer(layer: Any, states: torch.Tensor, mask: Any, **settings: Any) -> torch.Tensor:
    output = layer(states, mask, **settings)
    # transformers 4 gives a tuple.
    return output[0] if isinstance(output, tuple) else output


def encode(bert: Any, read: torch.Tensor | slice, input_ids: torch.Tensor | None = None, **inputs: Any) -> Any:
    """`bert(input_ids, **inputs)`, of whose last states only those at `read` count: a `(B, T)` mask, or positions."""
    inputs = {"input_ids": input_ids, **inputs}
    if not _can_unpad(bert, inputs):
        return bert(**inputs)
    embedded = bert.embeddings(**{name: inputs.get(name) for name in _INPUTS})
    is_read = embedded.new_zeros(embedded.shape[:2], dtype=torch.bool)
    is_read[(slice(None), read) if isinstance(read, slice) else read.bool()] = True
    is_real = torch.ones_like(is_read) if inputs.get("attention_mask") is None else inputs["attention_mask"].bool()
    if (is_read & ~is_real).any() or not is_read.any():
        return bert(**inputs)

    real, last = Tokens(is_real), Tokens(is_real, kept=is_read[is_real].nonzero()[:, 0])
    states = real.pack(embedded)
    for layer in bert.encoder.layer:
        states = run_layer(layer, states, last if layer is bert.encoder.layer[-1] else real)
    states = Tokens(is_read).unpack(states)
    return BaseModelOutputWithPooling(last_hidden_state=states, pooler_output=bert.pooler and bert.pooler(states))


def reading_first_token(stock_forward: Callable[..., Any], head: Any, *args: Any, **kwargs: Any) -> Any:
    """Run a stock head that reads only the pooler's output."""
    return stock_forward(head if _is_traced() else _FirstTokenReader(head), *args, **kwargs)


class _FirstTokenReader:
    """Stands in for a head during one call, since the stock heads pass nothing of ours on to their encoder."""

    def __init__(self, head: Any) -> None:
        self.head = head

    def __getattr__(self, name: str) -> Any:
        return getattr(self.head, name)

    def bert(self, *args: Any, **inputs: Any) -> Any:
        return encode(self.head.bert, FIRST_TOKEN, *args, **inputs)


def _can_unpad(bert: Any, inputs: dict[str, Any]) -> bool:
    """Not where all layers' states or weights are asked for, nor for a mask, input or encoder of another kind."""
    config, mask = bert.config, inputs.get("attention_mask")
    given = {name for name, value in inputs.items() if value is not None and value is not False}
    return (
        not _is_traced()
        and type(bert).forward is BertModel.forward
        and given <= {*_INPUTS, "attention_mask", "return_dict"}
        and len(given & {"input_ids", "inputs_embeds"}) == 1
        and (mask is None or mask.dim() == 2)
        and config._attn_implementation == "sdpa"
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not (config.output_hidden_states or config.output_attentions or config.is_decoder)
        and not config.chunk_size_feed_forward
        and all(type(layer.attention) is UnpaddedAttention for layer in bert.encoder.layer)
    )


def _is_traced() -> bool:
    """A graph for ONNX or `torch.compile` must hold for any mask."""
    return torch.jit.is_tracing() or torch.compiler.is_compiling()

"""Pfeiffer adapters and their fusion (Pfeiffer et al., 2021), after a BERT layer's feed-forward block.

Shapes: B rows, T tokens, H hidden size, N adapters, R bottleneck size.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn
from torch.nn import functional


class ZeroLinear(nn.Linear):
    def reset_parameters(self) -> None:
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)


class IdentityLinear(nn.Linear):
    def reset_parameters(self) -> None:
        nn.init.eye_(self.weight)


class Adapter(nn.Module):
    """`up(relu(down(x)))`. A new one adds nothing."""

    def __init__(self, hidden_size: int, bottleneck_size: int) -> None:
        super().__init__()
        self.down = nn.Linear(hidden_size, bottleneck_size)
        self.up = ZeroLinear(bottleneck_size, hidden_size)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return self.up(self.down(states).relu())


class Fusion(nn.Module):
    """Attention of each token over the adapters' outputs `u_n = U_n z_n + c_n`, which are never formed.

    The score `q . (K u_n + b)` is `(U_n' K' q) . z_n + (K' q) . c_n + q . b`, and the value `sum_n a_n V u_n` is
    `V (sum_n U_n (a_n z_n) + sum_n a_n c_n)`. So the H x H products run once per token, and not once per adapter too.

    A new fusion gives the mean of the adapters, so its weights show what training made of them and not chance.
    """

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.query = ZeroLinear(config.hidden_size, config.hidden_size)
        self.key = nn.Linear(config.hidden_size, config.hidden_size)
        self.value = IdentityLinear(config.hidden_size, config.hidden_size, bias=False)
        self.dropout = nn.Dropout(config.attention_probs_dropout_prob)
        self.softmax = nn.Softmax(-1)

    def forward(self, states: torch.Tensor, adapters: Sequence[Any]) -> torch.Tensor:
        layers = [self.key, *(layer for each in adapters for layer in (each.down, each.up))]
        # LoRA and quantization replace layers with ones whose `weight` is not all that they do.
        is_plain = all(type(layer) in (nn.Linear, ZeroLinear) for layer in layers)
        return self.value(self._from_weights(states, adapters) if is_plain else self._from_outputs(states, adapters))

    def _from_outputs(self, states: torch.Tensor, adapters: Sequence[Any]) -> torch.Tensor:
        outputs = torch.stack([each(states) for each in adapters], dim=-2)  # (B, T, N, H)
        scores = (self.query(states)[..., None, :] * self.key(outputs)).sum(-1)
        return (self.softmax(self.dropout(scores))[..., None] * outputs).sum(-2)

    def _from_weights(self, states: torch.Tensor, adapters: Sequence[Any]) -> torch.Tensor:
        down = _stacked([each.down.weight for each in adapters])  # (N, R, H)
        down_bias = _stacked([each.down.bias for each in adapters])  # (N, R)
        up = _stacked([each.up.weight.T for each in adapters]).flatten(0, 1)  # (N * R, H)
        up_bias = torch.stack([each.up.bias for each in adapters])  # (N, H)

        inner = functional.linear(states, down.flatten(0, 1), down_bias.flatten()).relu_()
        inner = inner.unflatten(-1, down_bias.shape)  # (B, T, N, R)
        query = self.query(states)
        back = query @ self.key.weight
        scores = (functional.linear(back, up).view_as(inner) * inner).sum(-1) + functional.linear(back, up_bias)
        # The same for every adapter, yet it counts: dropout acts on the scores, before the softmax.
        scores = scores + (query @ self.key.bias)[..., None]
        weights = self.softmax(self.dropout(scores)).to(inner.dtype)  # (B, T, N)
        return (weights[..., None] * inner).flatten(-2) @ up + weights @ up_bias

    def drift(self) -> torch.Tensor:
        """The squared distance of the value matrix from the identity."""
        value = self.value.weight
        return (value - torch.eye(len(value), device=value.device, dtype=value.dtype)).square().sum()


def _stacked(weights: list[torch.Tensor]) -> torch.Tensor:
    """Narrower adapters are filled up with units that stay zero. `pad_sequence` is slow to differentiate."""
    width = max(map(len, weights))
    return torch.stack(
        [
            each if len(each) == width else torch.cat([each, each.new_zeros(width - len(each), *each.shape[1:])])
            for each in weights
        ]
    )


class OutputWithAdapters(nn.Module):
    """Takes the place and the weights of a layer's `BertOutput`.

    `active` lists the adapters that run, and is None for all. One alone runs without the fusion.
    """

    def __init__(self, stock: Any, config: Any) -> None:
        super().__init__()
        self.dense, self.dropout, self.LayerNorm = stock.dense, stock.dropout, stock.LayerNorm
        self.adapters = nn.ModuleList(Adapter(config.hidden_size, size) for size in config.bottleneck_sizes)
        self.fusion = Fusion(config) if len(self.adapters) > 1 else None
        self.active: list[int] | None = None

    def forward(self, hidden_states: torch.Tensor, input_tensor: torch.Tensor) -> torch.Tensor:
        summed = self.dropout(self.dense(hidden_states)) + input_tensor
        states = self.LayerNorm(summed)
        adapters = list(self.adapters) if self.active is None else [self.adapters[at] for at in self.active]
        if not adapters:
            return states
        added = self.fusion(states, adapters) if self.fusion and len(adapters) > 1 else adapters[0](states)
        return self.LayerNorm(summed + added)

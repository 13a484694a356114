"""The optimizer of the paper's large batches.

`pytorch-optimizer` has one too, but PyKEEN cannot be imported in a process that has imported that package.
"""

from __future__ import annotations

from typing import Any

import torch


class Lamb(torch.optim.Optimizer):
    """Adam's step with weight decay, scaled to `lr` times each tensor's norm (You et al., 2020, algorithm 2)."""

    def __init__(self, params: Any, lr: float, betas: tuple[float, float], eps: float = 1e-6) -> None:
        super().__init__(params, {"lr": lr, "betas": betas, "eps": eps, "weight_decay": 0.0})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    update = self._adam_update(weights, group).add_(weights, alpha=group["weight_decay"])
                    own, proposed = weights.norm(), update.norm()
                    trust = torch.where((own > 0) & (proposed > 0), own / proposed, 1.0)
                    weights.sub_(update.mul_(trust), alpha=group["lr"])

    def _adam_update(self, weights: Any, group: dict[str, Any]) -> torch.Tensor:
        state, (first, second) = self.state[weights], group["betas"]
        if not state:
            state.update(step=0, exp_avg=torch.zeros_like(weights), exp_avg_sq=torch.zeros_like(weights))
        state["step"] += 1
        mean = state["exp_avg"].lerp_(weights.grad, 1 - first) / (1 - first ** state["step"])
        square = state["exp_avg_sq"].lerp_(weights.grad.square(), 1 - second) / (1 - second ** state["step"])
        return mean / (square.sqrt() + group["eps"])

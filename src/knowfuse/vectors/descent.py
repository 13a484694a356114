"""The one loop of all methods that follow a gradient. A method is its list of `Term`s."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm.auto import tqdm


class Term:
    """One sum in a loss. `draw` adds what is random to some of the `examples`, and `loss` is then a plain formula."""

    weight = 1.0

    def __init__(self, examples: np.ndarray | Tensor) -> None:
        self.examples = torch.as_tensor(examples)

    def __len__(self) -> int:
        return len(self.examples)

    def draw(self, examples: Tensor) -> Sequence[Tensor]:
        return examples.unbind(1)

    def loss(self, *drawn: Any) -> Tensor:
        """One value for each example."""
        raise NotImplementedError

    def weighted(self, weight: float) -> Term:
        self.weight = weight
        return self


def descend(
    terms: Sequence[Term], optimizers: Sequence[torch.optim.Optimizer], epochs: int, batch_size: int, label: str = ""
) -> list[float]:
    """Returns each epoch's loss. With `label`, a progress bar shows once it takes a while."""
    steps = math.ceil(max(map(len, terms)) / batch_size)
    with progress_bar(epochs * steps, label) as progress:
        return [
            take_steps(terms, [torch.randperm(len(term)) for term in terms], optimizers, steps, progress)
            for _ in range(epochs)
        ]


def take_steps(
    terms: Sequence[Term],
    chosen: Sequence[Tensor],
    optimizers: Sequence[torch.optim.Optimizer],
    steps: int,
    progress: Any = None,
) -> float:
    """Each step has an equal share of every term's chosen examples. Returns the sum of the losses."""
    total = 0.0
    for shares in zip(*(rows.tensor_split(steps) for rows in chosen), strict=True):
        batches = [(term, term.examples[rows]) for term, rows in zip(terms, shares, strict=True) if len(rows)]
        if batches:
            loss: Any = sum(term.weight * term.loss(*term.draw(examples)).sum() for term, examples in batches)
            loss.backward()
            total += loss.item()
            for optimizer in optimizers:
                optimizer.step()
                optimizer.zero_grad()
        if progress is not None:
            progress.update()
    return total


def progress_bar(total: int, label: str) -> Any:
    return tqdm(total=total, desc=label, delay=2, leave=False, disable=None if label else True)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Leaves the caller's random numbers as they were."""
    # PyKEEN seeds these two as well.
    of_python, of_numpy = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        random.setstate(of_python)
        np.random.set_state(of_numpy)


def trained_table(matrix: np.ndarray | Tensor) -> nn.Embedding:
    """It shares the matrix's memory, and a step touches only the rows that were used."""
    return nn.Embedding.from_pretrained(torch.as_tensor(matrix), freeze=False, sparse=True)


class RowDescent(torch.optim.Optimizer):
    """Steps of at most `lr` in length for each row, so that a word which a batch has many times does not fly off."""

    def __init__(self, tables: Iterable[nn.Embedding], lr: float) -> None:
        super().__init__([table.weight for table in tables], {"lr": lr})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for weight in (each for each in self.param_groups[0]["params"] if each.grad is not None):
            gradient = weight.grad.coalesce()
            rows, values = gradient.indices()[0], gradient.values()
            weight.index_add_(0, rows, values / self.divisor(weight, rows, values), alpha=-self.param_groups[0]["lr"])

    def divisor(self, weight: Tensor, rows: Tensor, values: Tensor) -> Tensor:
        return values.norm(dim=1, keepdim=True).clamp_min(1)


class RowAdagrad(RowDescent):
    """AdaGrad with one sum for each row, which starts at 1. The stock one would double the memory."""

    def divisor(self, weight: Tensor, rows: Tensor, values: Tensor) -> Tensor:
        if weight not in self.state:
            self.state[weight]["sums"] = torch.ones(len(weight), 1)
        return self.state[weight]["sums"].index_add_(0, rows, values.square().sum(1, keepdim=True))[rows].sqrt()

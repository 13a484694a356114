"""Several objectives as one model and one data set. With `collate`, they also train under the stock `Trainer`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean
from typing import Any

import torch
from torch import nn
from torch.utils.data import Sampler, SequentialSampler

from ...errors import InputError
from ...modeling.checkpoint import share_of_step, zero_loss_for
from ...training.examples import Examples, even_stride
from .encoder import Encoder
from .objective import Example, Objective, rows_of

TRIES = 100
LENGTHS_SAMPLED = 1000


@dataclass
class Batch:
    """For each place in the batch, an example of each objective."""

    examples: Sequence[Sequence[Example]]

    @property
    def tokens(self) -> int:
        return sum(len(row.ids) for each in self.examples for row in rows_of(each))


def collate(examples: Sequence[Sequence[Example]]) -> dict[str, Any]:
    """`labels` number the examples. `Trainer` counts a step by them, and DataParallel shares the batch out by them."""
    return {"batch": Batch(examples), "labels": torch.arange(len(examples))}


class Mixture(nn.Module):
    """Its loss is the weighted sum of each objective's mean over examples."""

    accepts_loss_kwargs = True

    def __init__(self, encoder: Encoder, objectives: Sequence[Objective], weights: Sequence[float]) -> None:
        super().__init__()
        self.encoder, self.objectives, self.weights = encoder, nn.ModuleList(objectives), list(weights)

    @property
    def config(self) -> Any:
        return self.encoder.model.config

    @property
    def base_model(self) -> Any:
        return self.encoder.model.base_model

    def forward(self, batch: Batch, labels: torch.Tensor, num_items_in_batch: Any = None) -> dict[str, torch.Tensor]:
        """`sums` is `(1, K)`: each objective's losses, summed and not weighted."""
        by_objective = zip(*(batch.examples[at] for at in labels.tolist()), strict=True)
        objectives: Any = self.objectives
        sums = torch.stack(
            [each.losses(self.encoder, own).sum() for each, own in zip(objectives, by_objective, strict=True)]
        ).float()
        loss = (sums * sums.new_tensor(self.weights)).sum() / len(labels) + self._zero_loss_for_heads()
        return {"loss": share_of_step(loss, labels, num_items_in_batch), "sums": sums.detach()[None]}

    def gradient_checkpointing_enable(self, **kwargs: Any) -> None:
        # What transformers 4 calls. Its default kind passes no gradient to an adapter, nor through two passes in DDP.
        self.encoder.model.gradient_checkpointing_enable({"use_reentrant": False})

    def activation_checkpointing_enable(self, **kwargs: Any) -> None:
        self.encoder.model.activation_checkpointing_enable(**kwargs)

    def _zero_loss_for_heads(self) -> torch.Tensor | float:
        """A mix may have no use for the MLM head or the pooler."""
        used = {id(weight) for name, weight in self.base_model.named_parameters() if "pooler" not in name}
        heads = [weight for weight in self.parameters() if weight.requires_grad and id(weight) not in used]
        return zero_loss_for(heads) if heads else 0.0


def trained_items(objective: Objective) -> Any:
    if not len(items := objective.items(objective.material.trained)):
        raise InputError(
            f"--objectives: {objective.name} has nothing to train on, of {_sizes(objective)}; "
            "see in the docs what its examples need"
        )
    return items


def _sizes(objective: Objective) -> str:
    sizes = objective.material.summary().items()
    return ", ".join(f"{size['trained']:,} {kind}" for kind, size in sizes if size["trained"]) or "no knowledge at all"


class MixedExamples(Examples):
    """Each is a tuple with an example of each objective. One with fewer items than `size` goes round again."""

    def __init__(self, objectives: Sequence[Objective], seed: int, size: int | None = None) -> None:
        self.objectives, self.items = objectives, list(map(trained_items, objectives))
        self._strides = [even_stride(len(items)) for items in self.items]
        super().__init__(size or max(map(len, self.items)), seed)

    def sampler(self, examples_per_step: int) -> Sampler[int]:
        """A shuffled list of indices would grow with the corpus, so `build` does the mixing."""
        return SequentialSampler(self)

    def build(self, index: int, random: Random) -> tuple[Example, ...]:
        turn = Random(f"{self.seed} {self.epoch}").getrandbits(63)
        return tuple(
            _example(objective, items, (index + turn) * stride % len(items), random)
            for objective, items, stride in zip(self.objectives, self.items, self._strides, strict=True)
        )

    def mean_length(self) -> float:
        """The tokens of all of an example's rows."""
        return fmean(Batch([self[index]]).tokens for index in range(min(self.size, LENGTHS_SAMPLED)))


def _example(objective: Objective, items: Any, at: int, random: Random) -> Example:
    for _ in range(TRIES):
        if example := objective.example(items[at], random):
            return example
        at = random.randrange(len(items))
    raise InputError(
        f"--objectives: {objective.name} made no example of {TRIES} items in a row; it may need more entities, or "
        "more of one type, to draw wrong ones from"
    )

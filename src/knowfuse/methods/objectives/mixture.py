"""Several objectives as one model and one data set. With `collate`, they also train under the stock `Trainer`."""

from __future__ import annotations

import copy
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


def after_probe(objectives: Sequence[Objective]) -> list[Objective]:
    """The same objectives, with the same layers, as makers of examples that know the held-out knowledge too."""
    material = objectives[0].material.after_probe()
    copies = list(map(copy.copy, objectives))
    for each in copies:
        each.material = material
    return copies


class MixedExamples(Examples):
    """Each is a tuple with an example of each objective. One with fewer items than `size` goes round again.

    Args:
        items: Each objective's. Default: its trained ones.
        spare_items: Each objective's, to draw from where it has no item, or an item gives no example.
    """

    def __init__(
        self,
        objectives: Sequence[Objective],
        seed: int,
        size: int | None = None,
        items: Sequence[Any] | None = None,
        spare_items: Sequence[Any] | None = None,
    ) -> None:
        items = items or list(map(trained_items, objectives))
        self.objectives = objectives
        self.spare_items = spare_items or items
        self.items = [own if len(own) else spare for own, spare in zip(items, self.spare_items, strict=True)]
        self._strides = [even_stride(len(own)) for own in self.items]
        super().__init__(max(map(len, items)) if size is None else size, seed)

    def sampler(self, examples_per_step: int) -> Sampler[int]:
        """A shuffled list of indices would grow with the corpus, so `build` does the mixing."""
        return SequentialSampler(self)

    def build(self, index: int, random: Random) -> tuple[Example, ...]:
        turn = Random(f"{self.seed} {self.epoch}").getrandbits(63)
        return tuple(
            _example(objective, items[(index + turn) * stride % len(items)], spare, random)
            for objective, items, spare, stride in zip(
                self.objectives, self.items, self.spare_items, self._strides, strict=True
            )
        )

    def mean_length(self) -> float:
        """The tokens of all of an example's rows."""
        return fmean(Batch([self[index]]).tokens for index in range(min(self.size, LENGTHS_SAMPLED)))


def _example(objective: Objective, item: Any, spare_items: Any, random: Random) -> Example:
    for _ in range(TRIES):
        if example := objective.example(item, random):
            return example
        item = spare_items[random.randrange(len(spare_items))]
    raise InputError(
        f"--objectives: {objective.name} made no example of {TRIES} items in a row; it may need more entities, or "
        "more of one type, to draw wrong ones from"
    )

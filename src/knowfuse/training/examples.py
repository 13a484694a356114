"""Training examples that are drawn anew each epoch, and the order in which they are batched."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from random import Random
from statistics import fmean
from typing import Any

from torch.utils.data import Dataset, Sampler

from .workload import Workload

STEPS_SORTED_TOGETHER = 50
LENGTHS_SAMPLED = 200
_GOLDEN = (math.sqrt(5) - 1) / 2


class Examples(Dataset[Any]):
    """An example depends on the seed, the epoch and its index alone, and so not on batching or on processes."""

    def __init__(self, size: int, seed: int) -> None:
        self.size, self.seed, self.epoch = size, seed, 0

    def build(self, index: int, random: Random) -> Any:
        """The example. It has `input_ids`, unless the subclass knows `lengths` in another way."""
        raise NotImplementedError

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int | None) -> Any:
        if index is None:
            # A filler.
            return None
        return self.build(range(self.size)[index], Random(f"{self.seed} {self.epoch} {index}"))

    def sampler(self, examples_per_step: int) -> Sampler[int]:
        return SimilarLengthSampler(self, examples_per_step)

    def mean_length(self) -> float:
        """Of a sample, since there may be millions."""
        sample = Random(0).sample(range(self.size), min(self.size, LENGTHS_SAMPLED))
        return fmean(len(self[index].input_ids) for index in sample)

    def workload(self, args: Any) -> Workload:
        """That of one process, if training runs to its end."""
        per_epoch = math.ceil(self.size / args.examples_per_step)
        steps = args.max_steps if args.max_steps > 0 else per_epoch * args.num_train_epochs
        inputs = steps / per_epoch * self.size / args.world_size
        return Workload(inputs, self.mean_length(), args.train_batch_size, steps)

    @cached_property
    def lengths(self) -> list[int]:
        return [len(self.build(index, Random(f"{self.seed} 0 {index}")).input_ids) for index in range(self.size)]


class Subset(Examples):
    def __init__(self, examples: Examples, indices: Sequence[int]) -> None:
        super().__init__(len(indices), examples.seed)
        self.examples = examples
        self.indices = indices

    def build(self, index: int, random: Random) -> Any:
        return self.examples.build(self.indices[index], random)


def even_stride(count: int) -> int:
    """Steps of this size visit each of `count` places once, and any few in a row are spread evenly."""
    return next(step for step in range(round(_GOLDEN * count), count + 2) if math.gcd(step, count) == 1)


class SimilarLengthSampler(Sampler[int]):
    """Steps of similar length, which wastes little on padding, in random order.

    The stock sampler runs from long to short. Length goes with category, so the last steps would favour one.
    """

    def __init__(self, examples: Examples, examples_per_step: int) -> None:
        self.examples, self.step_size = examples, examples_per_step

    def __len__(self) -> int:
        return len(self.examples)

    def __iter__(self) -> Iterator[int]:
        random = Random(f"{self.examples.seed} {self.examples.epoch}")
        order = random.sample(range(len(self)), len(self))
        remainder = len(order) % self.step_size
        last_step, order = order[:remainder], order[remainder:]
        span = self.step_size * STEPS_SORTED_TOGETHER
        for start in range(0, len(order), span):
            order[start : start + span] = sorted(order[start : start + span], key=self.examples.lengths.__getitem__)
        steps = [order[start : start + self.step_size] for start in range(0, len(order), self.step_size)]
        random.shuffle(steps)
        for step in (*steps, last_step):
            yield from step

"""Every process must run an epoch's last step. accelerate would fill it with repeats; these fillers weigh nothing."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils.data import Dataset, Sampler

from ..tokenization.padding import PADDING

IS_FILLER = "is_filler"


class FilledSampler(Sampler[int | None]):
    """The sampler's indices, then None until each process has a whole batch."""

    def __init__(self, sampler: Any, multiple: int) -> None:
        self.sampler, self.missing = sampler, -len(sampler) % multiple

    def __len__(self) -> int:
        return len(self.sampler) + self.missing

    def __iter__(self) -> Iterator[int | None]:
        return itertools.chain(self.sampler, [None] * self.missing)


@dataclass
class FilledCollator:
    """Drops the fillers. A batch that has nothing else gets any example, and a mark."""

    collate: Callable[[list[Any]], dict[str, Any]]
    examples: Dataset[Any]

    def __call__(self, examples: Sequence[Any]) -> dict[str, Any]:
        real = [each for each in examples if each is not None]
        return self.collate(real) if real else {**self.collate([self.examples[0]]), IS_FILLER: True}


def as_counted(batch: dict[str, Any]) -> dict[str, Any]:
    """For `Trainer`'s count of a step's labels."""
    if IS_FILLER in batch and "labels" in batch:
        return {"labels": torch.full_like(batch["labels"], PADDING)}
    return batch

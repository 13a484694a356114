"""How fast one core builds batches, and which share of a step that takes."""

from __future__ import annotations

import itertools
import time
from typing import Any

from . import trainers
from .timing import Setup, epoch_seconds

BATCHES = 60


def run(setup: Setup) -> None:
    """The first batches of an epoch, as one process without workers builds them."""
    for method in (trainers.long_answer, trainers.one_adapter, trainers.structure):
        _measure(method.__name__, method(setup, max_steps=setup.count(3)))


def _measure(method: str, trainer: Any) -> None:
    batches = iter(trainer.get_train_dataloader())
    # The first also puts the epoch in order.
    next(batches)
    # Processor time, so that a second core would count against us.
    started = time.process_time()
    masks = [batch["attention_mask"] for batch in itertools.islice(batches, BATCHES)]
    spent, step = time.process_time() - started, epoch_seconds(trainer) / trainer.state.global_step
    rate = sum(int(mask.sum()) for mask in masks) / spent
    print(f"data for {method}: {rate:,.0f} tokens a second, {spent / len(masks) / step:.2%} of a step", flush=True)

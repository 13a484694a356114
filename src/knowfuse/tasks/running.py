"""A model's predictions for items, in memory that does not grow with their number."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm

from ..tokenization.padding import PADDING
from .inputs import Encoder, Example, length_of
from .items import Item
from .task import Prediction, Task

BATCHES_SORTED_TOGETHER = 16


class Runner:
    """Also adds up the loss of the examples that have targets."""

    def __init__(self, model: Any, task: Task, encoder: Encoder, batch_size: int) -> None:
        self.model, self.task, self.encoder, self.batch_size = model, task, encoder, batch_size
        self.total_loss, self.targets = 0.0, 0

    def predict(self, items: Sequence[Item], label: str | None = None) -> Iterator[Prediction]:
        """In the items' order. With `label`, a progress bar shows once it takes a while."""
        size = self.batch_size * BATCHES_SORTED_TOGETHER
        with tqdm(total=len(items), desc=label, delay=2, leave=False, disable=not label) as progress:
            for start in range(0, len(items), size):
                yield from self.task.predict(items[start : start + size], self.encoder, self.logits)
                progress.update(min(size, len(items) - start))

    def logits(self, examples_per_item: Sequence[Sequence[Example]]) -> list[list[np.ndarray]]:
        examples = [example for each in examples_per_item for example in each]
        forms = [(list(example), example["input_ids"].shape[:-1]) for example in examples]
        order = sorted(range(len(examples)), key=lambda at: (forms[at], length_of(examples[at])))
        found: dict[int, np.ndarray] = {}
        for _, alike in groupby(order, key=forms.__getitem__):
            while batch := list(islice(alike, self.batch_size)):
                found.update(zip(batch, self._run([examples[at] for at in batch]), strict=True))
        in_order = map(found.__getitem__, range(len(examples)))
        return [list(islice(in_order, len(each))) for each in examples_per_item]

    @torch.no_grad()
    def _run(self, examples: list[Example]) -> np.ndarray:
        batch = {name: each.to(self.model.device) for name, each in self.encoder.collate(examples).items()}
        output = self.model.eval()(**batch)
        targets = int(batch["labels"].ne(PADDING).sum()) if "labels" in batch else len(examples)
        if output.loss is not None and targets:
            self.total_loss, self.targets = self.total_loss + output.loss.item() * targets, self.targets + targets
        logits = output.logits if "logits" in output else torch.stack([output.start_logits, output.end_logits], -1)
        # A diverged model shows in its loss, and must not stop the scoring.
        return logits.float().nan_to_num(0, 0, 0).cpu().numpy()

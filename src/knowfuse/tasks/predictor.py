"""Labelling new rows with a fine-tuned model."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from accelerate import PartialState

from ..errors import InputError
from .items import Item, Split
from .models import load_tuned
from .options import TaskOptions
from .reading import SplitReader
from .running import Runner
from .task import Prediction

logger = logging.getLogger(__name__)

BATCH_SIZE = 16


class TaskPredictor:
    """
    Example:
        >>> TaskPredictor("tuned").predict([{"text": "房间很干净"}])
        [{'row': 'list, row 1', 'text': '房间很干净', 'prediction': '1', 'scores': {'1': 0.98, '0': 0.02}}]
    """

    def __init__(self, checkpoint: str | Path) -> None:
        self.name = str(checkpoint)
        self.model, self.task, self.encoder = load_tuned(self.name)
        self.model.to(PartialState().device)

    def predict(self, rows: Any, **options: Any) -> list[dict[str, Any]]:
        """`rows` is a file or a table in memory, like the training data. `options` are the fields of `TaskOptions`."""
        return list(self.label(self.read(rows, TaskOptions(**options)).rows))

    def read(self, rows: Any, options: TaskOptions, labelled: bool = False) -> Split:
        split = SplitReader(options, self.task).read(rows, labelled)
        if not split.rows:
            raise InputError(f"{split.name}: no usable rows ({split.skips})")
        if split.skips.counts:
            logger.warning(f"{split.name}: skipped {split.skips}")
        return split

    def label(self, items: Sequence[Item]) -> Iterator[dict[str, Any]]:
        """Each item's place, text and prediction. All are checked before the first is labelled."""
        for item in items:
            self.task.check(item, self.encoder)
        for item, prediction in zip(items, self.run(items, "Labelling"), strict=True):
            yield {**item.where, "text": item.text, **prediction}

    def run(self, items: Sequence[Item], label: str | None = None) -> Iterator[Prediction]:
        return Runner(self.model, self.task, self.encoder, BATCH_SIZE).predict(items, label)

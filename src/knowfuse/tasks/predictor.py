"""Labelling new rows with a fine-tuned model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from accelerate import PartialState

from ..knowledge.input_rows import InputRow
from ..knowledge.output_rows import ERROR, Record, joined
from .items import Item
from .models import load_tuned
from .new_rows import read_new_rows
from .options import TaskOptions
from .running import Runner
from .task import Prediction

BATCH_SIZE = 16


class TaskPredictor:
    """
    Example:
        >>> TaskPredictor("tuned").predict([{"text": "房间很干净"}, {"text": ""}])
        [{'row': 'list, row 1', 'text': '房间很干净', 'prediction': '1', 'scores': {'1': 0.98, '0': 0.02}},
         {'row': 'list, row 2', 'text': '', 'error': 'empty text'}]
    """

    def __init__(self, checkpoint: str | Path) -> None:
        self.name = str(checkpoint)
        self.model, self.task, self.encoder = load_tuned(self.name)
        self.model.to(PartialState().device)

    def predict(self, rows: Any, **options: Any) -> list[Record]:
        """One output per row, in order: its columns, and its prediction or an `error`.

        `rows` is a file or a table in memory, like the training data. `options` are the fields of `TaskOptions`.
        """
        labelled = list(self.label(rows, TaskOptions(**options)))
        return joined([row for row, _, _ in labelled], [answer for _, _, answer in labelled])

    def label(self, rows: Any, options: TaskOptions) -> Iterator[tuple[InputRow, Item | None, Prediction]]:
        """A row that the model cannot take has no item, and an error in place of a prediction."""
        asked = list(read_new_rows(rows, options, self.task, self.encoder))
        predictions = self.run([item for _, item in asked if item], "Labelling")
        for row, item in asked:
            yield row, item, next(predictions) if item else {ERROR: row.error}

    def run(self, items: Sequence[Item], label: str | None = None) -> Iterator[Prediction]:
        return Runner(self.model, self.task, self.encoder, BATCH_SIZE).predict(items, label)

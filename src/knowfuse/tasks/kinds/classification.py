"""One label for a text, for a pair of texts, or for a question and its context."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import InputError
from ...knowledge.records import label_of
from ..columns import Columns
from ..items import Item, Split
from ..missing import MINUS_ONE, label_text
from ..options import TaskOptions
from ..records import Records, Rows, is_nested, text_of
from ..tags import TAG
from ..task import Prediction, Task, probabilities

if TYPE_CHECKING:
    from ..inputs import Encoder, Example


class Classification(Task):
    kind = "classification"
    auto_class = "AutoModelForSequenceClassification"
    label_headers = ("finaldecision",)
    vague_headers = ("answer", "class", "category", "target", "sentiment", "答案", "类别", "分类")
    has_classes = True
    shares_labels = True
    parts = "rows of a class"

    @classmethod
    def fits(cls, records: Records, columns: Columns) -> bool:
        return True

    @classmethod
    def read_label(cls, place: str, cell: Any) -> str | None:
        if is_nested(cell):
            raise InputError(f"{place}: expected one label; for a set of them per row, give --task normalization")
        return text_of(cell) or None

    @classmethod
    def tidied(cls, records: Records, columns: Columns) -> Rows:
        """In SNLI and OCNLI a dash says that the annotators did not agree. Beside a plus it is a class."""
        label = columns.label or ""
        if "+" in map(text_of, records.values(label)):
            return records.rows
        return [(place, {**row, label: None} if text_of(row.get(label)) == "-" else row) for place, row in records.rows]

    @classmethod
    def of(cls, train: Split, options: TaskOptions) -> Task:
        spellings: dict[str, str] = {}
        for label, _ in Counter(sorted(row.label for row in train.rows)).most_common():
            spellings.setdefault(_key(label), label)
        if len(spellings) < 2:
            raise InputError(f"{train.name}: every row has the label {train.rows[0].label!r}")
        if len(spellings) > max(10, len(train.rows) / 2):
            raise InputError(
                f"{train.name}: {len(spellings):,} labels for {len(train.rows):,} rows are no classes; "
                "check --label_column and --task"
            )
        if not options.task:
            _check_are_classes(train.name, set(spellings.values()))
        # Numbers in their own order, so that the label 10 is the logit 10.
        keys = sorted(spellings, key=lambda key: (key.zfill(20) if key.isdecimal() else key, key))
        return cls([spellings[key] for key in keys], train.columns)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {_key(label): at for at, label in enumerate(self.labels)}

    def out_of_reach(self, item: Item) -> int:
        return int(_key(item.label) not in self.positions)

    def are_placeholders(self, labels: Sequence[str]) -> bool:
        return len(labels) > 1 and set(map(_key, labels)) == {MINUS_ONE}

    @property
    def is_question(self) -> bool:
        return self.asks_about_context

    @property
    def logit_names(self) -> list[str]:
        return self.labels

    def examples(self, item: Item, encoder: Encoder) -> list[Example]:
        inputs = encoder.question(item) if self.is_question else encoder.pair(item.text, item.pair)
        if item.label is None or self.out_of_reach(item):
            return [inputs]
        return [{**inputs, "labels": self.positions[_key(item.label)]}]

    def decode(self, item: Item, logits: np.ndarray) -> Prediction:
        scores = probabilities(self.labels, logits)
        return {"prediction": next(iter(scores)), "scores": scores}

    @property
    def metric(self) -> str:
        return "classification"

    @property
    def score_names(self) -> tuple[str, ...]:
        return ("f1", "accuracy", "precision", "recall")

    def reference(self, item: Item) -> str:
        return item.label if self.out_of_reach(item) else self.labels[self.positions[_key(item.label)]]

    def scored(self, value: str) -> str:
        return _key(value)


def _check_are_classes(name: str, labels: set[str]) -> None:
    override = "if they are classes, give --task classification"
    if "O" in labels and all(map(TAG.fullmatch, labels)) and any(len(label) > 1 for label in labels):
        raise InputError(
            f"{name}: the labels are entity tags, which take CoNLL columns or a row per sentence; {override}"
        )
    for label in sorted(labels):
        if len(parts := re.split(r"\s*[|;,、]\s*", label)) > 1 and set(parts) <= labels:
            raise InputError(f"{name}: {label!r} is several labels, which take ## between them; {override}")


def _key(label: str) -> str:
    """Case does not count, and a spreadsheet's 1.0 is 1."""
    return label_text(label_of(label))

"""One label for a question and its context: yes or no (BioASQ), or yes, no or maybe (PubMedQA)."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.metrics import precision_recall_fscore_support
from transformers import AutoModelForSequenceClassification, DataCollatorWithPadding

from ..errors import InputError
from ..knowledge.records import label_of
from .questions import Question, Questions
from .task import Task


class Classification(Task):
    kind = "classification"
    auto_class = AutoModelForSequenceClassification
    metric = "f1"
    batch_size = 8

    @classmethod
    def of(cls, train: Questions) -> Task:
        spellings: dict[str, str] = {}
        for label, _ in Counter(sorted(row.label for row in train.rows)).most_common():
            spellings.setdefault(_key(label), label)
        if len(spellings) < 2:
            raise InputError(f"{train.name}: every question has the label {train.rows[0].label!r}")
        if len(spellings) > max(10, len(train.rows) / 2):
            raise InputError(
                f"{train.name}: {len(spellings):,} labels for {len(train.rows):,} questions are no classes"
            )
        return cls([spellings[key] for key in sorted(spellings)])

    @property
    def head_settings(self) -> dict[str, Any]:
        label2id = {label: at for at, label in enumerate(self.labels)}
        return {"id2label": dict(enumerate(self.labels)), "label2id": label2id, "problem_type": None}

    def target(self, question: Question) -> int:
        if question.options:
            raise InputError(f"{question.place}: has options, and the training questions have none")
        keys = list(map(_key, self.labels))
        if _key(question.label) not in keys:
            known = ", ".join(self.labels)
            raise InputError(f"{question.place}: no training question has the label {question.label!r} ({known})")
        return keys.index(_key(question.label))

    def collator(self, tokenizer: Any) -> Any:
        return DataCollatorWithPadding(tokenizer)

    def inputs(self, rows: Mapping[str, list[list[int]]]) -> dict[str, Any]:
        return {name: row for name, (row,) in rows.items()}

    def scores(self, chosen: np.ndarray, right: np.ndarray) -> dict[str, float]:
        """Precision, recall and F1 are means over the labels that are right or chosen at least once."""
        precision, recall, f1, _ = precision_recall_fscore_support(right, chosen, average="macro", zero_division=0)
        return super().scores(chosen, right) | {"precision": float(precision), "recall": float(recall), "f1": float(f1)}


def _key(label: str) -> str:
    """Case does not count, and a spreadsheet's 1.0 is 1."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", label_of(label))

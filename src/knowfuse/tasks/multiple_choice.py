"""The right one among a question's options (MedQA)."""

from __future__ import annotations

from collections import Counter
from string import ascii_uppercase
from typing import Any

from transformers import AutoModelForMultipleChoice, DataCollatorForMultipleChoice

from ..errors import InputError
from .questions import Question, Questions
from .task import Task


class MultipleChoice(Task):
    """Its `labels` are the options' letters."""

    kind = "multiple_choice"
    auto_class = AutoModelForMultipleChoice
    metric = "accuracy"
    batch_size = 2

    @classmethod
    def of(cls, train: Questions) -> Task:
        ((count, _),) = Counter(len(row.options) for row in train.rows).most_common(1)
        return cls(list(ascii_uppercase[:count]))

    def target(self, question: Question) -> int:
        if len(question.options) != len(self.labels):
            raise InputError(f"{question.place}: has {len(question.options)} options, and the task {len(self.labels)}")
        return int(question.label) - 1

    def collator(self, tokenizer: Any) -> Any:
        return _Collator(tokenizer)


class _Collator(DataCollatorForMultipleChoice):
    def torch_call(self, examples: list[dict[str, Any]]) -> dict[str, Any]:
        # The stock collator takes the labels out of the examples, which are needed again in the next epoch.
        return super().torch_call([dict(example) for example in examples])

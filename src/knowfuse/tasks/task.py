"""What a kind of task provides."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..errors import InputError
from ..modeling.question_inputs import encode_question
from .questions import Question, Questions


@dataclass
class Task:
    """Turns questions into a model's inputs, and its choices into scores. `labels` name its logits."""

    kind: ClassVar[str]
    auto_class: ClassVar[Any]
    metric: ClassVar[str]
    batch_size: ClassVar[int]

    labels: list[str]

    @classmethod
    def of(cls, train: Questions) -> Task:
        """The task that these training questions pose."""
        raise NotImplementedError

    @property
    def head_settings(self) -> dict[str, Any]:
        return {}

    def target(self, question: Question) -> int:
        """The position of the right answer among the logits. Raises `InputError` for a question of another kind."""
        raise NotImplementedError

    def collator(self, tokenizer: Any) -> Any:
        raise NotImplementedError

    def inputs(self, rows: Mapping[str, list[list[int]]]) -> dict[str, Any]:
        """One example, from the tokenizer's rows for a question."""
        return dict(rows)

    def scores(self, chosen: np.ndarray, right: np.ndarray) -> dict[str, float]:
        return {"accuracy": float((chosen == right).mean())}

    def balance(self, questions: Questions) -> dict[str, int]:
        """How often each answer is the right one."""
        counts = Counter(map(self.target, questions.rows))
        return {label: counts[at] for at, label in enumerate(self.labels)}

    def encode(self, question: Question, tokenizer: Any, max_length: int) -> dict[str, Any]:
        target = self.target(question)
        try:
            rows = encode_question(tokenizer, question.text, question.context, question.options, max_length)
        except ValueError as error:
            raise InputError(f"{question.place}: {error}") from error
        return {**self.inputs(rows), "labels": target}

"""Asking a fine-tuned model, and finding out which of its adapters the answers owe something to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from ..errors import InputError
from ..modeling import FusionQAPipeline
from .kinds import task_of
from .models import load_tuned
from .questions import Question, Questions


class Answerer:
    """
    Example:
        >>> answerer = Answerer("tuned")
        >>> answerer.explain(Question("my question", "Does aspirin prevent stroke?", "..."))["groups"]
    """

    def __init__(self, checkpoint: str | Path) -> None:
        self.name = str(checkpoint)
        self.model, tokenizer = load_tuned(checkpoint)
        self.pipeline = FusionQAPipeline(model=self.model, tokenizer=tokenizer)
        self.task = task_of(self.model.config)

    def answer(self, questions: Sequence[Question]) -> Iterator[dict[str, Any]]:
        """All are checked before the first is answered."""
        self._check(questions)
        for question in tqdm(questions, desc="Answering", delay=2):
            yield self.pipeline(question.as_input())

    def explain(self, question: Question) -> dict[str, Any]:
        """The answer with its fusion weights, and its probability with each adapter alone and left out."""
        self._check([question])
        subsets, explanation = self._subsets(), self.pipeline(question.as_input(), details=True)

        def probability(groups: list[str]) -> float:
            with self.model.using_groups(groups):
                return self.pipeline(question.as_input())["scores"][explanation["answer"]]

        return explanation | _over(subsets, probability)

    def ablate(self, questions: Questions) -> dict[str, Any]:
        """The task's scores with all adapters and with none, and with each one alone and left out."""
        questions.drop("no label", [row for row in questions.rows if not row.label])
        if not questions.rows:
            raise InputError(f"{questions.name}: no question has a label to score against")
        self._check(questions.rows)
        subsets, right = self._subsets(), np.array([self.task.target(row) for row in questions.rows])
        names = self.model.config.group_names

        def answers(groups: list[str]) -> Iterator[dict[str, Any]]:
            with self.model.using_groups(groups):
                for row in questions.rows:
                    yield self.pipeline(row.as_input())
                    progress.update()

        def scores(given: list[dict[str, Any]]) -> dict[str, float]:
            pairs = zip(questions.rows, given, strict=True)
            chosen = [(row.options or self.task.labels).index(each["answer"]) for row, each in pairs]
            return self.task.scores(np.array(chosen), right)

        with tqdm(total=(2 * len(names) + 2) * len(right), desc="Scoring", delay=2) as progress:
            with_all = list(answers(names))
            return {
                "data": questions.summary(),
                "metric": self.task.metric,
                "all": scores(with_all),
                "groups": {name: float(np.mean([each["groups"][name] for each in with_all])) for name in names},
                **_over(subsets, lambda groups: scores(list(answers(groups)))),
            }

    def _subsets(self) -> dict[str, dict[str, list[str]]]:
        if not (names := getattr(self.model.config, "group_names", None)):
            raise InputError(f"{self.name}: has no adapters to explain; fine-tune a --method adapter_fusion checkpoint")
        return {
            "alone": {name: [name] for name in names},
            "left_out": {name: [other for other in names if other != name] for name in names},
        }

    def _check(self, questions: Sequence[Question]) -> None:
        for question in questions:
            try:
                self.pipeline.preprocess(question.as_input())
            except ValueError as error:
                raise InputError(f"{question.place}: {error}") from error


def _over(subsets: dict[str, dict[str, list[str]]], measure: Any) -> dict[str, Any]:
    measured = {kind: {name: measure(groups) for name, groups in each.items()} for kind, each in subsets.items()}
    return {**measured, "no_adapters": measure([])}

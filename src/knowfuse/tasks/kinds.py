"""The kinds of task, and which of them a file or a fine-tuned model is."""

from __future__ import annotations

from typing import Any

from .classification import Classification
from .multiple_choice import MultipleChoice
from .questions import Questions
from .task import Task

TASKS: dict[str, type[Task]] = {task.kind: task for task in (Classification, MultipleChoice)}


def task_posed_by(train: Questions) -> Task:
    return (MultipleChoice if train.rows[0].options else Classification).of(train)


def task_of(config: Any) -> Task:
    return TASKS[config.knowfuse_task["kind"]](config.knowfuse_task["labels"])

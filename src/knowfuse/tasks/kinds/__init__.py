"""One file per kind of task: how its labels are read, taught, predicted and scored."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from ...errors import InputError
from ..task import Task
from .classification import Classification
from .entities import Entities
from .extractive_qa import ExtractiveQA
from .multiple_choice import MultipleChoice
from .normalization import Normalization
from .similarity import Similarity
from .triples import Triples

# A file poses the first that fits it.
TASKS: dict[str, type[Task]] = {
    task.kind: task
    for task in (MultipleChoice, Triples, Entities, ExtractiveQA, Normalization, Similarity, Classification)
}


def kind_named(name: str) -> type[Task]:
    if name not in TASKS:
        raise InputError(f"--task: {name!r} is not one of {', '.join(sorted(TASKS))}")
    return TASKS[name]


def stored_task(stored: Mapping[str, Any]) -> Task:
    kind = kind_named(stored["kind"])
    return kind(**{each.name: stored[each.name] for each in fields(kind)})

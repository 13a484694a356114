"""BioASQ task b. Its yes/no questions are used, with their snippets as the context."""

from __future__ import annotations

from typing import Any

from ...errors import InputError
from ...knowledge.readers.json_records import JsonValues
from ..questions import Question, Questions
from .fields import text_of


def is_bioasq(values: JsonValues) -> bool:
    return any(isinstance(record, dict) and "body" in record for record in _records(values))


def read_bioasq(name: str, values: JsonValues, questions: Questions) -> None:
    for number, record in enumerate(_records(values), 1):
        place = f"{name}, question {number}"
        if not isinstance(record, dict) or not all(isinstance(each, dict) for each in record.get("snippets") or ()):
            raise InputError(f"{place}: expected an object with a body and a list of snippets")
        if record.get("type") != "yesno":
            questions.skips.add("not a yes/no question", place)
            continue
        context = text_of([snippet.get("text") for snippet in record.get("snippets") or ()])
        label = text_of(record.get("exact_answer")).rstrip(".")
        questions.rows.append(
            Question(place, text_of(record.get("body")), context, (), label, text_of(record.get("id")))
        )


def _records(values: JsonValues) -> list[Any]:
    records = values[0][1].get("questions") if len(values) == 1 and isinstance(values[0][1], dict) else None
    return records if isinstance(records, list) else []

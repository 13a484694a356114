"""BioASQ task b. Its yes/no questions are used, with their snippets as the context."""

from __future__ import annotations

from typing import Any

from ...errors import InputError
from ...knowledge.readers.json_records import JsonValues
from ..records import Records, text_of


def is_bioasq(values: JsonValues) -> bool:
    return any(isinstance(question, dict) and "body" in question for question in _questions(values))


def read_bioasq(name: str, values: JsonValues) -> Records:
    records = Records(name)
    for number, question in enumerate(_questions(values), 1):
        place = f"question {number}"
        if not isinstance(question, dict) or not all(isinstance(each, dict) for each in question.get("snippets") or ()):
            raise InputError(f"{name}, {place}: expected an object with a body and a list of snippets")
        if question.get("type") != "yesno":
            records.others[place] = "not a yes/no question"
            records.rows.append((place, {"id": question.get("id"), "question": question.get("body")}))
            continue
        row = {
            "id": question.get("id"),
            "question": question.get("body"),
            "context": [snippet.get("text") for snippet in question.get("snippets") or ()],
            "label": text_of(question.get("exact_answer")).rstrip("."),
        }
        records.rows.append((place, row))
    return records


def _questions(values: JsonValues) -> list[Any]:
    questions = values[0][1].get("questions") if len(values) == 1 and isinstance(values[0][1], dict) else None
    return questions if isinstance(questions, list) else []

"""MedQA: a line per question, with `options` by letter and the right letter in `answer_idx`."""

from __future__ import annotations

from ...errors import InputError
from ...knowledge.readers.json_records import JsonValues
from ..questions import Question, Questions
from .fields import text_of
from .tables import option_number, options_of


def is_medqa(values: JsonValues) -> bool:
    return any(isinstance(record, dict) and isinstance(record.get("options"), dict) for _, record in values)


def read_medqa(name: str, values: JsonValues, questions: Questions) -> None:
    for line, record in values:
        place = f"{name}, {line}"
        if not isinstance(record, dict) or not isinstance(record.get("options"), dict):
            raise InputError(f"{place}: expected an object with a question and its options by letter")
        options = options_of(record["options"])
        answer = text_of(record.get("answer_idx") or record.get("answer")).removesuffix('\n"')
        question, context = text_of(record.get("question")), text_of(record.get("context"))
        label = option_number(answer, options, place)
        questions.rows.append(Question(place, question, context, tuple(options.values()), label))

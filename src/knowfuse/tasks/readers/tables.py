"""Your own questions: a table with a header."""

from __future__ import annotations

from collections.abc import Mapping
from string import ascii_uppercase

from ...errors import InputError
from ...knowledge.headers import canonical
from ...knowledge.layout import HEADER_SEARCH_ROWS
from ...knowledge.table import Table
from ..questions import Question, Questions
from .fields import text_of

_HEADERS = {
    "question": ("question", "问题", "問題"),
    "context": ("context", "contexts", "passage", "abstract", "上下文", "段落"),
    "options": ("options", "choices", "选项"),
    "label": ("label", "final decision", "answer idx", "answer", "标签", "答案"),
    "id": ("id",),
}


def read_table(table: Table, questions: Questions) -> None:
    headers = [[canonical(row.text(at)) for at in range(row.width)] for row in table.rows[:HEADER_SEARCH_ROWS]]
    start = next((at for at, header in enumerate(headers) if set(header) & set(_HEADERS["question"])), None)
    if start is None:
        raise InputError(
            f"{table.name}: not PubMedQA, BioASQ or MedQA, nor a table with the columns question, context and label"
        )
    header = headers[start]
    at = {
        role: next((header.index(name) for name in names if name in header), None) for role, names in _HEADERS.items()
    }
    lettered = {
        letter: position
        for letter in ascii_uppercase
        for position, name in enumerate(header)
        if name in (letter.lower(), f"option {letter.lower()}")
    }
    for row in table.rows[start + 1 :]:
        place = f"{table.name}, {row.place}"
        if row.width > len(header):
            raise InputError(f'{place}: more cells than the header has; put "quotes" around the text')
        question, context, label, id = (text_of(row.items(at[role])) for role in ("question", "context", "label", "id"))
        options = dict(zip(ascii_uppercase, map(text_of, row.items(at["options"])), strict=False))
        options = options or {letter: text_of(row.items(position)) for letter, position in lettered.items()}
        if options:
            label = option_number(label, options, place)
        questions.rows.append(Question(place, question, context, tuple(options.values()), label, id))


def option_number(answer: str, options: Mapping[str, str], place: str) -> str:
    """The number from 1 of the option that `answer` names by its letter or its text."""
    if len(options) < 2 or not all(options.values()):
        raise InputError(
            f"{place}: expected two or more options, none of them empty, as a list or in columns A, B, ..."
        )
    if not answer:
        return ""
    for names in (options.keys(), options.values()):
        if answer.casefold() in (folded := [name.casefold() for name in names]):
            return str(folded.index(answer.casefold()) + 1)
    raise InputError(f"{place}: the answer {answer!r} is neither the letter nor the text of an option")

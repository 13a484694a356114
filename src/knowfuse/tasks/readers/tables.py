"""Your own questions: a table with a header."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from string import ascii_uppercase
from typing import Any

from ...errors import InputError
from ...knowledge.headed import Headed, squeezed
from ...knowledge.table import Table
from ..questions import Question, Questions
from .fields import text_of

_HEADERS = {
    "question": ("question", "问题", "問題"),
    "context": ("context", "contexts", "passage", "abstract", "evidence", "paragraph", "text", "上下文", "段落"),
    "options": ("options", "choices", "选项"),
    "label": ("label", "finaldecision", "answeridx", "answer", "标签", "答案"),
    "id": ("id", "pubid"),
}
_OPTION = re.compile(r"(option|opt|op|choice|answer|ending|选项)([a-j]|\d+)")


def read_table(table: Table, questions: Questions) -> None:
    headed = Headed.of(table, lambda cells: bool(set(cells) & set(_HEADERS["question"])))
    columns = {role: headed.header[at] for role, names in _HEADERS.items() if (at := headed.find(names)) is not None}
    if "question" not in columns:
        raise InputError(
            f"{table.name}: not PubMedQA, BioASQ or MedQA, nor a table with the columns question, context and label"
        )
    lettered = [] if "options" in columns else _option_columns(headed)
    questions.ignored_columns += [name for name in headed.header if name and name not in (*columns.values(), *lettered)]

    for row, record in _records(table, headed):
        place = f"{table.name}, {row}"
        cells: dict[str, Any] = {role: record.get(name) for role, name in columns.items()}
        # PubMedQA on the Hub keeps the annotators' answers beside the passages.
        if isinstance(cells.get("context"), Mapping) and "contexts" in cells["context"]:
            cells["context"] = cells["context"]["contexts"]
        for role, cell in cells.items():
            if role != "options" and (isinstance(cell, Mapping) or (role != "context" and _is_list(cell))):
                raise InputError(f"{place}: {columns[role]} holds several values; expected a row per question")
        question, context, label, id = (text_of(cells.get(role)) for role in ("question", "context", "label", "id"))
        options = options_of([record.get(name) for name in lettered] or cells.get("options"))
        label = option_number(label, options, place) if options else label
        questions.rows.append(Question(place, question, context, tuple(options.values()), label, id))


def options_of(cell: Any) -> dict[str, str]:
    """Each option by its letter."""
    if not isinstance(cell, Mapping):
        cell = dict(zip(ascii_uppercase, cell if _is_list(cell) else filter(None, [cell]), strict=False))
    # Some of MedQA's end in a stray line break and quote, which would set them apart.
    return {letter: text_of(text).removesuffix('\n"') for letter, text in cell.items()}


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


def _option_columns(table: Headed) -> list[str]:
    """A, B and so on, or "option 1", "choice_a" and the like, in the order of their names."""
    by_letter = takewhile(lambda at: at is not None, (table.find([letter]) for letter in ascii_uppercase.lower()))
    named = sorted(
        (name for name in table.header if _OPTION.fullmatch(squeezed(name))),
        key=lambda name: (len(squeezed(name)), squeezed(name)),
    )
    columns = named or [table.header[at or 0] for at in by_letter]
    return columns if len(columns) > 1 else []


def _records(table: Table, headed: Headed) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if table.records:
        return ((place, {str(key).strip(): cell for key, cell in record.items()}) for place, record in table.records)
    headed.check_widths()
    return ((row.place, {name: row.text(at) for at, name in enumerate(headed.header)}) for row in headed.rows)


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0

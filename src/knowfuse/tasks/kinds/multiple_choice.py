"""The right one among a question's options (MedQA)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import InputError
from ..columns import Columns
from ..items import Item, Split
from ..options import TaskOptions
from ..records import Records, is_list, text_of
from ..task import Prediction, Task, probabilities

if TYPE_CHECKING:
    from ..inputs import Encoder, Example


class MultipleChoice(Task):
    """A label is the letter of the right option's position."""

    kind = "multiple_choice"
    auto_class = "AutoModelForMultipleChoice"
    label_headers = ("answeridx", "answerkey")
    has_classes = True

    @classmethod
    def fits(cls, records: Records, columns: Columns) -> bool:
        return bool(columns.options)

    @classmethod
    def read(cls, place: str, row: Mapping[str, Any], columns: Columns) -> Item:
        cells = [row.get(name) for name in columns.options]
        options = _by_letter(cells[0] if len(cells) == 1 else cells)
        if len(options) < 2 or not all(options.values()):
            raise InputError(
                f"{place}: expected two or more options, none of them empty, as a list or in columns A, B, ..."
            )
        label = _letter(_option_text(row.get(columns.label or "")), options, place)
        return Item(place, *cls.read_texts(place, row, columns), tuple(options.values()), label)

    @classmethod
    def of(cls, train: Split, options: TaskOptions) -> Task:
        ((count, _),) = Counter(len(row.options) for row in train.rows).most_common(1)
        return cls(list(ascii_uppercase[:count]), train.columns)

    def why_skip(self, item: Item, training: bool) -> str | None:
        if len(item.options) != len(self.labels):
            raise InputError(f"{item.place}: has {len(item.options)} options, and the task {len(self.labels)}")
        return None

    def group(self, item: Item) -> str:
        return "\n".join(item.content[:2])

    @property
    def is_question(self) -> bool:
        return True

    def examples(self, item: Item, encoder: Encoder) -> list[Example]:
        inputs = encoder.question(item)
        return [inputs if item.label is None else {**inputs, "labels": ascii_uppercase.index(item.label)}]

    def decode(self, item: Item, logits: list[np.ndarray]) -> Prediction:
        scores, best = probabilities(ascii_uppercase, logits[0]), logits[0].argmax()
        return {"prediction": ascii_uppercase[best], "option": item.options[best], "scores": scores}

    @property
    def metric(self) -> str:
        return "classification"

    @property
    def score_names(self) -> tuple[str, ...]:
        return ("accuracy",)


def _by_letter(cell: Any) -> dict[str, str]:
    if not isinstance(cell, Mapping):
        cell = dict(zip(ascii_uppercase, cell if is_list(cell) else filter(None, [cell]), strict=False))
    return {letter: _option_text(text) for letter, text in cell.items()}


def _option_text(cell: Any) -> str:
    # Some of MedQA's end in a stray line break and quote, which would set them apart.
    return text_of(cell).removesuffix('\n"')


def _letter(answer: str, options: Mapping[str, str], place: str) -> str | None:
    if not answer:
        return None
    for names in (options.keys(), options.values()):
        if answer.casefold() in (folded := [name.casefold() for name in names]):
            return ascii_uppercase[folded.index(answer.casefold())]
    raise InputError(f"{place}: the answer {answer!r} is neither the letter nor the text of an option")

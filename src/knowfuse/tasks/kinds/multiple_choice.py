"""The right one among a question's options (MedQA)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import InputError
from ...knowledge.table import texts_of
from ..columns import Columns
from ..items import Item, Split
from ..missing import label_text
from ..options import TaskOptions
from ..records import Records, Rows, is_list, is_nested, text_of, unpacked
from ..task import Prediction, Task, probabilities

if TYPE_CHECKING:
    from ..inputs import Encoder, Example


class MultipleChoice(Task):
    """A label is the letter of the right option's position."""

    kind = "multiple_choice"
    auto_class = "AutoModelForMultipleChoice"
    label_headers = ("answeridx", "answerkey")
    has_classes = True
    questions_per_step = 2

    @classmethod
    def fits(cls, records: Records, columns: Columns) -> bool:
        return bool(columns.options)

    @classmethod
    def offers(cls, label: str, row: Mapping[str, Any], columns: Columns) -> bool:
        options = (text for name in columns.options for text in texts_of(unpacked(row.get(name))))
        return label.casefold() in (label_text(option).casefold() for option in options)

    @classmethod
    def tidied(cls, records: Records, columns: Columns) -> Rows:
        """Answers become positions: as letters, texts or numbers, whichever fits all rows. An option may be "B"."""
        label, places = columns.label or "", [f"{records.name}, {place}" for place, _ in records.rows]
        options = [_options(place, row, columns) for place, (_, row) in zip(places, records.rows, strict=True)]
        answers = {at: text for at, (_, row) in enumerate(records.rows) if (text := _option_text(row.get(label)))}
        readings = {
            name: {at: position(answer, options[at]) for at, answer in answers.items()}
            for name, position in _READINGS.items()
        }
        best = max(readings.values(), key=lambda found: sum(each is not None for each in found.values()))
        if (failed := next((at for at, each in best.items() if each is None), None)) is not None:
            raise InputError(
                f"{places[failed]}: the answer {answers[failed]!r} is neither the letter, the text nor the number "
                "of an option, as far as the other rows show"
            )
        fitting = {name: found for name, found in readings.items() if None not in found.values()}
        if any(found != best for found in fitting.values()):
            raise InputError(f"{records.name}: the answers may be {' or '.join(fitting)}; give them in another way")
        return [(place, {**row, label: best.get(at)}) for at, (place, row) in enumerate(records.rows)]

    @classmethod
    def read(cls, place: str, row: Mapping[str, Any], columns: Columns) -> Item:
        options, position = _options(place, row, columns), row.get(columns.label or "")
        label = None if position is None else ascii_uppercase[position]
        return Item(place, *cls.read_texts(place, row, columns), tuple(options.values()), label)

    @classmethod
    def of(cls, train: Split, options: TaskOptions) -> Task:
        ((count, _),) = Counter(len(row.options) for row in train.rows).most_common(1)
        return cls(list(ascii_uppercase[:count]), train.columns)

    def check_labelled(self, item: Item) -> None:
        if len(item.options) != len(self.labels):
            raise InputError(f"{item.place}: has {len(item.options)} options, and the task {len(self.labels)}")

    def group(self, item: Item) -> str:
        return "\n".join(item.content[:2])

    @property
    def is_question(self) -> bool:
        return True

    def check(self, item: Item, encoder: Encoder) -> None:
        if not 2 <= len(item.options) <= len(ascii_uppercase):
            raise InputError(f"{item.place}: this model needs from 2 to {len(ascii_uppercase)} options")
        encoder.question(item)

    def examples(self, item: Item, encoder: Encoder) -> list[Example]:
        inputs = encoder.question(item)
        return [inputs if item.label is None else {**inputs, "labels": ascii_uppercase.index(item.label)}]

    def decode(self, item: Item, logits: np.ndarray) -> Prediction:
        scores, best = probabilities(ascii_uppercase, logits), logits.argmax()
        return {"prediction": ascii_uppercase[best], "option": item.options[best], "scores": scores}

    @property
    def metric(self) -> str:
        return "classification"

    @property
    def score_names(self) -> tuple[str, ...]:
        return ("accuracy",)


def _options(place: str, row: Mapping[str, Any], columns: Columns) -> dict[str, str]:
    """Each option by its letter."""
    cell: Any = [row.get(name) for name in columns.options]
    cell = unpacked(cell[0]) if len(cell) == 1 else cell
    if isinstance(cell, Mapping) and is_list(cell.get("text")) and is_list(cell.get("label")):
        cell = dict(zip(cell["label"], cell["text"], strict=False))  # As in ARC.
    if is_nested(cell) and len(cell) > len(ascii_uppercase):
        raise InputError(f"{place}: has over {len(ascii_uppercase)} options; for many, give --task normalization")
    if not isinstance(cell, Mapping):
        cell = dict(zip(ascii_uppercase, cell if is_list(cell) else [], strict=False))
    options = {str(letter): _option_text(text) for letter, text in cell.items()}
    if len(options) < 2 or not all(options.values()):
        raise InputError(
            f"{place}: expected two or more options, none of them empty, as a list or in columns A, B, ..."
        )
    return options


def _option_text(cell: Any) -> str:
    # Some of MedQA's end in a stray line break and quote, which would set them apart.
    return text_of(cell).removesuffix('\n"')


def _position(answer: str, names: list[str]) -> int | None:
    """Case counts only where it tells two options apart."""
    folded = [name.casefold() for name in names]
    return (
        names.index(answer)
        if answer in names
        else folded.index(answer.casefold())
        if answer.casefold() in folded
        else None
    )


_READINGS: dict[str, Callable[[str, dict[str, str]], int | None]] = {
    "letters": lambda answer, options: _position(answer, list(options)),
    "texts": lambda answer, options: _position(answer, list(options.values())),
    "numbers from 0": lambda answer, options: _position(answer, [str(at) for at in range(len(options))]),
    "numbers from 1": lambda answer, options: _position(answer, [str(at + 1) for at in range(len(options))]),
}

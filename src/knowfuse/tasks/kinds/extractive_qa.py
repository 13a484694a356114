"""The part of a context that answers a question (SQuAD, CMRC 2018, DRCD). A long context is read in windows."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...knowledge.headed import squeezed
from ...knowledge.records import CHINESE
from ..columns import Columns
from ..items import Item, Split
from ..options import TaskOptions
from ..records import Records, is_list, is_nested, offset_of, text_of, unpacked
from ..task import Prediction, Run, Task

if TYPE_CHECKING:
    from ..inputs import Encoder, Example, Windows

FEW_CLASSES = 10


class Answer(NamedTuple):
    """`start` is -1 where the context does not have the text at the offset that was given."""

    text: str
    start: int


@dataclass
class ExtractiveQA(Task):
    """A label is the answers that count as right. With none, the right answer is to give none."""

    kind = "extractive_qa"
    auto_class = "AutoModelForQuestionAnswering"
    label_headers = ("answers",)
    reads_windows = True

    is_chinese: bool = False
    may_abstain: bool = False
    longest_answer: int = 0
    max_empty_windows: int = 0

    @classmethod
    def fits(cls, records: Records, columns: Columns) -> bool:
        """Also for plain answers, if they are many and mostly stand in their contexts."""
        if not columns.pair:
            return False
        pairs = [(text_of(row.get(columns.label or "")), text_of(row.get(columns.pair))) for _, row in records.rows]
        found = [answer for answer, context in pairs if answer and answer in context]
        are_parts = 2 * len(found) > len(pairs) and len(set(found)) > min(FEW_CLASSES, len(found) / 2)
        return super().fits(records, columns) or (squeezed(columns.label or "") in ("answer", "答案") and are_parts)

    @classmethod
    def offers(cls, label: str, row: Mapping[str, Any], columns: Columns) -> bool:
        context = text_of(row.get(columns.pair or ""))
        return bool(re.search(rf"(?<![a-z]){re.escape(label)}(?![a-z])", context, re.IGNORECASE))

    @classmethod
    def read(cls, place: str, row: Mapping[str, Any], columns: Columns) -> Item:
        if not columns.pair:
            raise InputError(f"{place}: extractive_qa needs a context; name its column with --pair_column")
        question, cleaned = cls.read_texts(place, row, columns)
        # Offsets count in the context as it was written.
        context = cell if isinstance(cell := row.get(columns.pair), str) else cleaned
        answers = _answers(unpacked(row.get(columns.label or "")), row.get("answer_start"), context, place)
        return Item(place, question, context, label=answers, flaw="" if cleaned else "empty context")

    @classmethod
    def of(cls, train: Split, options: TaskOptions) -> Task:
        return cls(
            columns=train.columns,
            is_chinese=2 * sum(bool(CHINESE.search(row.text)) for row in train.rows) > len(train.rows),
            may_abstain=any(not row.label for row in train.rows),
            longest_answer=max((len(answer.text) for row in train.rows for answer in row.label), default=1),
            max_empty_windows=options.max_empty_windows,
        )

    def why_skip(self, item: Item) -> str | None:
        """Scoring compares texts, and needs no offset."""
        return "answer that is not at its place in the context" if item.label and not _taught(item) else None

    def are_placeholders(self, labels: Sequence[tuple[Answer, ...]]) -> bool:
        """No answers at all, or one that stands in no context and is the same for every question."""
        is_nowhere = all(answer.start < 0 for answer in labels[0])
        return len(set(labels)) == 1 and is_nowhere and (len(labels) > 1 or (not self.may_abstain and not labels[0]))

    def group(self, item: Item) -> str:
        return item.content[1]

    def examples(self, item: Item, encoder: Encoder) -> list[Example]:
        examples = _with_targets(item, encoder.windows(item.pair, item.text, item.place))
        answered, empty = ([each for each in examples if bool(each["end_positions"]) is has] for has in (True, False))
        count = min(len(empty), max(self.max_empty_windows, not answered))
        return answered + Random(item.text).sample(empty, count)

    def check(self, item: Item, encoder: Encoder) -> None:
        super().check(item, encoder)
        encoder.windows(item.pair, item.text, item.place)

    def predict(self, items: Sequence[Item], encoder: Encoder, run: Run) -> list[Prediction]:
        windows = [encoder.windows(item.pair, item.text, item.place) for item in items]
        logits = run([_with_targets(item, each) for item, each in zip(items, windows, strict=True)])
        return [self._best_span(*each) for each in zip(windows, logits, strict=True)]

    def _best_span(self, windows: Windows, logits: list[np.ndarray]) -> Prediction:
        """Windows are compared by how far a span's score lies above that of no answer, which is the first token's."""
        found = [(0.0 if self.may_abstain else -np.inf, 0, 0)]
        for tokens, rows in zip(windows.ranges, logits, strict=True):
            starts, ends = windows.offsets[tokens].T
            opening, closing = (rows[windows.lead : windows.lead + len(tokens)] - rows[0]).T
            lengths = ends[None] - starts[:, None]
            allowed = np.triu((lengths > 0) & (lengths <= self.longest_answer)) | np.diag(ends > starts)
            if allowed.any():
                margins = np.where(allowed, opening[:, None] + closing[None], -np.inf)
                first, last = np.unravel_index(margins.argmax(), margins.shape)
                found.append((margins[first, last], int(starts[first]), int(ends[last])))
        _, start, end = max(found, key=lambda each: each[0])
        return {"prediction": windows.text[start:end], "start": start, "end": end}

    @property
    def metric(self) -> str:
        return "cmrc" if self.is_chinese else "squad"

    @property
    def score_names(self) -> tuple[str, ...]:
        return ("f1", "exact_match")

    def reference(self, item: Item) -> list[str]:
        return [answer.text for answer in item.label]


def _answers(cell: Any, start: Any, context: str, place: str) -> tuple[Answer, ...] | None:
    """From SQuAD's list of objects, the Hub's object of lists, or plain texts."""
    if not is_nested(cell):
        return (_located(cell, start, context, place),) if text_of(cell) else None
    if isinstance(cell, Mapping) and is_list(cell.get("text")):
        starts = cell["answer_start"] if is_list(cell.get("answer_start")) else []
        cell = [{"text": text, "answer_start": dict(enumerate(starts)).get(at)} for at, text in enumerate(cell["text"])]
    objects = [each if isinstance(each, Mapping) else {"text": each} for each in (cell if is_list(cell) else [cell])]
    answers = [_located(each.get("text"), each.get("answer_start"), context, place) for each in objects]
    return tuple(answer for answer in answers if answer.text) or (None if answers else ())


def _located(value: Any, offset: Any, context: str, place: str) -> Answer:
    text = value if isinstance(value, str) else text_of(value)
    if not text_of(offset):
        found = re.search(re.escape(text.strip()), context) or re.search(
            re.escape(text.strip()), context, re.IGNORECASE
        )
        return Answer(text.strip(), found.start() if found else -1)
    start = offset_of(offset, place)
    is_there = start >= 0 and context.startswith(text, start)
    return Answer(text.strip(), start + len(text) - len(text.lstrip()) if is_there else -1)


def _taught(item: Item) -> Answer | None:
    return next((answer for answer in item.label or () if answer.start >= 0), None)


def _with_targets(item: Item, windows: Windows) -> list[Example]:
    """A window that lacks any of the answer points at its first token."""
    if item.label is None:
        return windows.inputs
    answer, (starts, ends) = _taught(item), windows.offsets.T
    covered: Any = np.flatnonzero((ends > answer.start) & (starts < answer.start + len(answer.text))) if answer else []
    examples = []
    for tokens, inputs in zip(windows.ranges, windows.inputs, strict=True):
        first = last = 0
        if len(covered) and tokens.start <= covered[0] and covered[-1] < tokens.stop:
            first, last = (int(covered[at]) - tokens.start + windows.lead for at in (0, -1))
        examples.append({**inputs, "start_positions": first, "end_positions": last})
    return examples

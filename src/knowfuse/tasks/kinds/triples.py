"""Relation triples in a text (CMeIE), found in two passes of one token classifier.

The first pass tags the subjects. The second reads `subject [SEP] text`, and tags each object with its predicate.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...errors import InputError
from ..items import Item, Split
from ..options import TaskOptions
from ..records import is_list, is_nested, text_of, unpacked
from ..tags import Span, predicted_spans, tag_names, tagged_examples
from ..task import Prediction, Run, Task

if TYPE_CHECKING:
    from ..inputs import Encoder, Example, Windows

SUBJECT = "(subject)"
_KEYS = (("subject", "head"), ("predicate", "relation"), ("object", "tail"))


class Triple(NamedTuple):
    subject: str
    predicate: str
    object: str


class Triples(Task):
    """`labels` are the predicates."""

    kind = "triples"
    auto_class = "AutoModelForTokenClassification"
    label_headers = ("spolist", "triples", "triplelist", "三元组")
    reads_windows = True
    parts = "triples with a predicate"

    @classmethod
    def read_label(cls, place: str, cell: Any) -> tuple[Triple, ...] | None:
        if not is_nested(cell := unpacked(cell)) and not text_of(cell):
            return None
        parts = [_parts(each) for each in cell] if is_list(cell) else [[]]
        if not all(len(each) == 3 and all(each) for each in parts):
            raise InputError(f"{place}: expected a list of triples, each with a subject, a predicate and an object")
        return tuple(sorted({Triple(*each) for each in parts}))

    @classmethod
    def of(cls, train: Split, options: TaskOptions) -> Task:
        if not (predicates := sorted({triple.predicate for row in train.rows for triple in row.label})):
            raise InputError(f"{train.name}: no row has a triple")
        return cls(predicates, train.columns)

    def why_skip(self, item: Item) -> str | None:
        is_there = all(triple.subject in item.text and triple.object in item.text for triple in item.label)
        return None if is_there else "subject or object that is not in the text"

    def out_of_reach(self, item: Item) -> int:
        return sum(triple.predicate not in self.labels for triple in item.label)

    @property
    def logit_names(self) -> list[str]:
        return tag_names([SUBJECT, *self.labels])

    def examples(self, item: Item, encoder: Encoder) -> list[Example]:
        examples = self._subject_examples(item, encoder.windows(item.text))
        for subject in dict.fromkeys(triple.subject for triple in item.label or ()):
            objects = [(triple.object, triple.predicate) for triple in item.label if triple.subject == subject]
            windows = _about(subject, item, encoder)
            examples += tagged_examples(windows, _mentions(item.text, objects), self.logit_names)
        return examples

    def predict(self, items: Sequence[Item], encoder: Encoder, run: Run) -> list[Prediction]:
        windows = [encoder.windows(item.text) for item in items]
        logits = run([self._subject_examples(item, each) for item, each in zip(items, windows, strict=True)])
        asked = [
            (at, subject, _about(subject, items[at], encoder))
            for at in range(len(items))
            for subject, _ in self._found(windows[at], logits[at], subjects=True)
        ]
        triples: list[list[dict[str, str]]] = [[] for _ in items]
        for (at, subject, about), rows in zip(asked, run([about.inputs for *_, about in asked]), strict=True):
            objects = self._found(about, rows, subjects=False)
            triples[at] += [Triple(subject, predicate, text)._asdict() for text, predicate in objects]
        return [{"prediction": each} for each in triples]

    def _subject_examples(self, item: Item, windows: Windows) -> list[Example]:
        if item.label is None:
            return windows.inputs
        mentions = _mentions(item.text, [(triple.subject, SUBJECT) for triple in item.label])
        return tagged_examples(windows, mentions, self.logit_names)

    def _found(self, windows: Windows, logits: list[np.ndarray], subjects: bool) -> list[tuple[str, str]]:
        """Each distinct mention with its type."""
        spans = predicted_spans(windows, logits, self.logit_names)
        wanted = (span for span in spans if (span.type == SUBJECT) is subjects)
        return list(dict.fromkeys((windows.text[span.start : span.end], span.type) for span in wanted))

    def reference(self, item: Item) -> list[dict[str, str]]:
        return [triple._asdict() for triple in item.label]

    def scored(self, value: list[dict[str, str]]) -> list[str]:
        return [json.dumps([triple[part] for part in Triple._fields]) for triple in value]


def _parts(triple: Any) -> list[str]:
    if isinstance(triple, Mapping):
        triple = [triple.get(name, triple.get(other)) for name, other in _KEYS]
    values = triple if is_list(triple) else []
    return [text_of(value.get("@value") if isinstance(value, Mapping) else value) for value in values]


def _about(subject: str, item: Item, encoder: Encoder) -> Windows:
    # An untrained model may take a whole text for one subject.
    return encoder.windows(item.text, subject[: encoder.max_length // 3], item.place)


def _mentions(text: str, typed_names: list[tuple[str, str]]) -> Iterator[Span]:
    """The files give no offsets, so every mention is taught."""
    for name, kind in typed_names:
        yield from (Span(*match.span(), kind) for match in re.finditer(re.escape(name), text))

"""Spans of a text as one tag per token, and back."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from .inputs import Example, Windows

TAG = re.compile(r"O|[BIMESLU](?:[-_](\S+))?")
UNTYPED = "entity"
NO_TARGET = -100


class Span(NamedTuple):
    """The end is exclusive."""

    start: int
    end: int
    type: str


def tag_names(types: Iterable[str]) -> list[str]:
    return ["O", *(f"{side}-{each}" for each in types for side in "BI")]


def spans_of(tags: Sequence[str], bounds: Sequence[tuple[int, int]]) -> list[Span]:
    """Reads BIO, IOB1, BIOES, BMES and BILOU. As in CoNLL's scorer, an inner tag after no such span begins one."""
    spans: list[Span] = []
    is_open = False
    for tag, (start, end) in zip(tags, bounds, strict=True):
        kind = tag[2:] or UNTYPED
        if tag[0] in "IMEL" and is_open and spans[-1].type == kind:
            spans[-1] = spans[-1]._replace(end=end)
        elif tag != "O":
            spans.append(Span(start, end, kind))
        is_open = tag[0] in "BIM"
    return spans


def tagged_examples(windows: Windows, spans: Iterable[Span], names: list[str]) -> list[Example]:
    """An example per window, with each word's tag on its first token. Of spans that overlap, the longest is taught."""
    words, number = windows.words, {name: at for at, name in enumerate(names)}
    starting_at = {word.start: at for at, word in enumerate(words)}
    ending_at = {word.end: at for at, word in enumerate(words)}
    tags = np.zeros(len(words), int)
    for span in sorted(spans, key=lambda span: (span.start - span.end, span)):
        first, last = starting_at.get(span.start), ending_at.get(span.end)
        if first is not None and last is not None and f"B-{span.type}" in number and not tags[first : last + 1].any():
            tags[first : last + 1] = number[f"I-{span.type}"]
            tags[first] = number[f"B-{span.type}"]
    targets = np.full(len(windows.offsets), NO_TARGET)
    targets[[word.token for word in words]] = tags
    return [{**inputs, "labels": windows.framed(targets, at, NO_TARGET)} for at, inputs in enumerate(windows.inputs)]


def predicted_spans(windows: Windows, logits: list[np.ndarray], names: list[str]) -> list[Span]:
    words = windows.words
    best = windows.stitched(logits)[[word.token for word in words]].argmax(-1)
    return spans_of([names[at] for at in best], [(word.start, word.end) for word in words])

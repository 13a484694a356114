"""Named entities: the typed spans of a text (CLUENER, CoNLL). A long text is read in windows."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...errors import InputError
from ...knowledge.records import CHINESE
from ..columns import Columns
from ..items import Item, Split
from ..missing import MINUS_ONE, label_text
from ..options import TaskOptions
from ..records import Records, is_list, is_nested, offset_of, text_of, unpacked
from ..tags import TAG, Span, predicted_spans, spans_of, tag_names, tagged_examples
from ..task import Prediction, Run, Task

if TYPE_CHECKING:
    from ..inputs import Encoder, Example, Windows

_INSIDE_WORD = re.compile("[A-Za-z0-9]{2}")
_FORMS = "[start, end, type], objects with start, end and type, CLUENER's mapping, or a tag for each token"


class Entities(Task):
    """`labels` are the types, and a label is spans of characters."""

    kind = "entities"
    auto_class = "AutoModelForTokenClassification"
    label_headers = ("entities", "nertags", "spans", "实体")
    vague_headers = ("tags",)
    reads_windows = True
    parts = "entities of a type"

    @classmethod
    def fits(cls, records: Records, columns: Columns) -> bool:
        cells = [cell for cell in map(unpacked, records.values(columns.label)[:1000]) if is_nested(cell)]
        has_spans = any(
            is_nested(part) for cell in cells for part in (cell.values() if isinstance(cell, Mapping) else cell)
        )
        has_tokens = any(is_list(unpacked(cell)) for cell in records.values(columns.text)[:1])
        return not columns.pair and bool(cells) and (has_spans or has_tokens or super().fits(records, columns))

    @classmethod
    def read(cls, place: str, row: Mapping[str, Any], columns: Columns) -> Item:
        text, cell = row.get(columns.text), unpacked(row.get(columns.label or ""))
        if is_list(tokens := unpacked(text)):
            return _from_tokens(place, list(map(str, tokens)), cell)
        # Offsets count in the text as it was written.
        text = text if isinstance(text, str) else text_of(text)
        if not is_nested(cell) and not text_of(cell):
            return Item(place, text)
        try:
            spans = {_checked(text, *entity) for entity in _entities(cell, place)}
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise error if isinstance(error, InputError) else InputError(f"{place}: expected {_FORMS}") from None
        flaw = "entity that does not match its offsets" if any(span.start < 0 for span in spans) else ""
        return Item(place, text, label=tuple(sorted(spans)), flaw=flaw)

    @classmethod
    def of(cls, train: Split, options: TaskOptions) -> Task:
        if not (types := sorted({span.type for row in train.rows for span in row.label})):
            raise InputError(f"{train.name}: no row has an entity")
        ends = [(row, row.text[span.end - 1 : span.end + 1]) for row in train.rows for span in row.label]
        if 2 * len(cut := [row for row, around in ends if _INSIDE_WORD.fullmatch(around)]) > len(ends):
            raise InputError(
                f"{cut[0].place}: {len(cut):,} of {len(ends):,} entities end inside a word; "
                "an end must be the offset after the last character"
            )
        return cls(types, train.columns)

    def out_of_reach(self, item: Item) -> int:
        return sum(span.type not in self.labels for span in item.label)

    @property
    def logit_names(self) -> list[str]:
        return tag_names(self.labels)

    def examples(self, item: Item, encoder: Encoder) -> list[Example]:
        return self._examples(item, encoder.windows(item.text))

    def predict(self, items: Sequence[Item], encoder: Encoder, run: Run) -> list[Prediction]:
        windows = [encoder.windows(item.text) for item in items]
        logits = run([self._examples(item, each) for item, each in zip(items, windows, strict=True)])
        return [
            {"prediction": _described(each.text, predicted_spans(each, rows, self.logit_names))}
            for each, rows in zip(windows, logits, strict=True)
        ]

    def _examples(self, item: Item, windows: Windows) -> list[Example]:
        return windows.inputs if item.label is None else tagged_examples(windows, item.label, self.logit_names)

    def reference(self, item: Item) -> list[dict[str, Any]]:
        return _described(item.text, item.label)

    def scored(self, value: list[dict[str, Any]]) -> list[str]:
        return [f"{entity['start']} {entity['end']} {entity['type']}" for entity in value]


def _described(text: str, spans: Sequence[Span]) -> list[dict[str, Any]]:
    return [{"text": text[max(0, span.start) : max(0, span.end)], **span._asdict()} for span in spans]


def _from_tokens(place: str, tokens: list[str], tags: Any) -> Item:
    """Spaces join the tokens, except in Chinese that is given a character at a time or has Chinese on either side."""
    by_character = max(map(len, tokens), default=0) == 1 and any(map(CHINESE.match, tokens))
    text, bounds = "", []
    for token in tokens:
        text += " " if text and not by_character and not CHINESE.search(text[-1] + token[:1]) else ""
        bounds.append((len(text), len(text) + len(token)))
        text += token
    given = set(map(label_text, tags)) if is_list(tags) else {text_of(tags)}
    if given and given <= {"", MINUS_ONE}:
        return Item(place, text)
    if not is_list(tags) or len(tags) != len(tokens) or not all(TAG.fullmatch(str(tag)) for tag in tags):
        raise InputError(f"{place}: expected one tag for each token, by its name, such as O, B-PER or I-PER")
    return Item(place, text, label=tuple(spans_of(list(tags), bounds)))


def _entities(cell: Any, place: str) -> Iterator[tuple[int, int, Any, Any]]:
    """Start, exclusive end, type and, if it is given, the mention. CLUENER and CMeEE include the end."""
    if isinstance(cell, Mapping):
        for kind, mentions in cell.items():
            for mention, spans in (mentions or {}).items():
                for start, end in () if spans is None else spans:
                    yield offset_of(start, place), offset_of(end, place) + 1, kind, mention
        return
    for entity in cell:
        if not isinstance(entity, Mapping):
            start, end, kind = list(entity) if is_list(entity) else []
            yield offset_of(start, place), offset_of(end, place), kind, None
            continue
        suffix = next((suffix for suffix in ("_idx", "_offset") if f"start{suffix}" in entity), "")
        start, end = (offset_of(entity[side + suffix], place) for side in ("start", "end"))
        mention = entity.get("text") or entity.get("entity")
        is_inclusive = isinstance(mention, str) and len(mention) == end - start + 1
        yield start, end + is_inclusive, entity.get("type") or entity["label"], mention


def _checked(text: str, start: int, end: int, kind: Any, mention: Any) -> Span:
    """One that is not at its offsets gets negative ones, which no prediction has, so it is scored as missed."""
    found = text[start:end]
    if not (0 <= start < end <= len(text) and found.strip()) or mention not in (None, found):
        return Span(-1 - abs(start), -1 - abs(end), text_of(kind))
    return Span(end - len(found.lstrip()), start + len(found.rstrip()), text_of(kind))

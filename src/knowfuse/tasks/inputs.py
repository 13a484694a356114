"""Items as a model's inputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch

from ..errors import InputError
from ..modeling.question_inputs import AS_TEXT, encode_pair, encode_question, without_case_description
from ..tokenization.padding import PADDING
from ..tokenization.plain_text import is_inside_word
from .items import Item

Example = dict[str, Any]


class Word(NamedTuple):
    token: int
    start: int
    end: int


@dataclass
class Windows:
    """A text of any length as inputs that overlap. `offsets` are its tokens', and `lead` tokens precede it in each."""

    text: str
    offsets: np.ndarray
    lead: int
    ranges: list[range]
    inputs: list[Example]

    @cached_property
    def words(self) -> list[Word]:
        """A Chinese character is a word here, whatever the tokenizer takes for one."""
        words: list[Word] = []
        for token, (start, end) in enumerate(self.offsets.tolist()):
            if words and (start < words[-1].end or (start == words[-1].end and is_inside_word(self.text, start))):
                words[-1] = words[-1]._replace(end=max(end, words[-1].end))
            elif start < end:
                words.append(Word(token, start, end))
        return words

    def framed(self, values: np.ndarray, window: int, filler: int) -> np.ndarray:
        """A window's share of one value per token of the text, at those tokens' places in the input."""
        tokens, row = self.ranges[window], np.full(len(self.inputs[window]["input_ids"]), filler, np.int32)
        row[self.lead : self.lead + len(tokens)] = values[tokens]
        return row

    def stitched(self, logits: list[np.ndarray]) -> np.ndarray:
        """Each token's logits, from the window in which it is furthest from an edge."""
        joined, done = [], 0
        for at, (tokens, rows) in enumerate(zip(self.ranges, logits, strict=True)):
            until = (tokens.stop + self.ranges[at + 1].start) // 2 if at + 1 < len(self.ranges) else tokens.stop
            joined.append(rows[self.lead - tokens.start + done : self.lead - tokens.start + until])
            done = until
        return np.concatenate(joined)


@dataclass
class Encoder:
    """Windows share `doc_stride` tokens, and at most half of their text."""

    tokenizer: Any
    max_length: int
    doc_stride: int

    def pair(self, text: str, pair: str) -> Example:
        """The longer text is cut."""
        return _arrays(encode_pair(self.tokenizer, text, pair, self.max_length), 0)

    def question(self, item: Item) -> Example:
        """With options, each array has a row per option. Only the context is cut."""
        try:
            rows = encode_question(self.tokenizer, item.text, item.pair, item.options, self.max_length)
        except ValueError as error:
            raise InputError(f"{item.place}: {error}") from error
        return _arrays(self.tokenizer.pad(rows, verbose=False), slice(None) if item.options else 0)

    def parts(self, item: Item, is_question: bool) -> list[Item]:
        """Items that each fit in one input, and that together hold all of this one's text.

        A question stands whole in each. Two texts of like length are halved together, so that their parts stay pairs.
        """
        if is_question and item.options and not item.pair:
            question, case = without_case_description(item.text)
            item = replace(item, text=question, pair=case) if case else item
        longest = len(item.pair) if is_question else max(len(item.text), len(item.pair))
        if longest < 2 or self._fits(item, is_question):
            return [item]
        texts = (item.text, item.text) if is_question else _halves(item.text, longest)
        pairs = _halves(item.pair, longest)
        halves = (replace(item, text=text, pair=pair) for text, pair in zip(texts, pairs, strict=True))
        return [part for half in halves for part in self.parts(half, is_question)]

    def _fits(self, item: Item, is_question: bool) -> bool:
        roomier = replace(self, max_length=self.max_length + 1)
        example = roomier.question(item) if is_question else roomier.pair(item.text, item.pair)
        return length_of(example) <= self.max_length

    def windows(self, text: str, question: str = "", place: str = "") -> Windows:
        """The question, if there is one, stands whole before the text in each."""
        texts = (question, text) if question else (text,)
        encoded = self.tokenizer(*texts, return_offsets_mapping=True, **AS_TEXT)
        inside = [at for at, sequence in enumerate(encoded.sequence_ids()) if sequence == len(texts) - 1]
        spans, total = encoded.pop("offset_mapping"), len(encoded["input_ids"])
        # Some tokenizers count the space before a word as part of it.
        offsets = [(end - len(text[start:end].lstrip()), end) for start, end in map(spans.__getitem__, inside)]
        lead, room = inside[0] if inside else total, self.max_length - (total - len(inside))
        if room < min(len(inside), max(2, self.max_length // 8)):
            raise InputError(f"{place}: the question is never cut, and --max_length leaves too little room beside it")
        step = max(1, room - min(self.doc_stride, room // 2))
        starts = range(0, max(1, len(inside) - room + step), step)
        ranges = [range(start, min(start + room, len(inside))) for start in starts]
        whole, after = _arrays(encoded, slice(None)), lead + len(inside)
        picks = (np.r_[:lead, lead + tokens.start : lead + tokens.stop, after:total] for tokens in ranges)
        inputs = [{name: row[pick] for name, row in whole.items()} for pick in picks]
        return Windows(text, np.array(offsets, int).reshape(-1, 2), lead, ranges, inputs)

    def collate(self, examples: Sequence[Example]) -> dict[str, torch.Tensor]:
        fillers = {"input_ids": self.tokenizer.pad_token_id, "labels": PADDING}
        return {name: _stacked([each[name] for each in examples], fillers.get(name, 0)) for name in examples[0]}


def length_of(example: Example) -> int:
    return example["input_ids"].shape[-1]


def _halves(text: str, longest: int) -> tuple[str, str]:
    """Cut between two words near the middle. A text that is short beside the `longest` goes whole with both halves."""
    if len(text) < 2 or 2 * len(text) < longest:
        return text, text
    middle = len(text) // 2
    cut = next((at for at in range(middle, middle // 2, -1) if not is_inside_word(text, at)), middle)
    return text[:cut], text[cut:]


def _arrays(rows: Mapping[str, Any], pick: int | slice) -> Example:
    return {name: np.array(row, np.int32)[pick] for name, row in rows.items()}


def _stacked(values: list[Any], filler: int) -> torch.Tensor:
    if not isinstance(values[0], np.ndarray):
        return torch.tensor(values)
    batch = np.full((len(values), *np.max([each.shape for each in values], axis=0)), filler, np.int64)
    for row, value in zip(batch, values, strict=True):
        row[..., : value.shape[-1]] = value
    return torch.from_numpy(batch)

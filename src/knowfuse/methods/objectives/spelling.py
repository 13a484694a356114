"""Text as tokens, for any masked language model's tokenizer."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import rjieba

from ...knowledge.entities.mentions import fold, is_inside_word
from ...knowledge.records import CHINESE
from ...tokenization.plain_text import plain_copy


@dataclass
class Row:
    """One input. `spans` are the places whose mean states are read, and `targets` the masked tokens by place."""

    ids: list[int]
    spans: Sequence[range] = ()
    targets: Mapping[int, int] = field(default_factory=dict)


@dataclass
class Tokens:
    """A text's tokens, the characters that each covers, and which of them begin a word."""

    ids: list[int]
    starts: list[int]
    ends: list[int]
    word_starts: list[int]

    def covering(self, start: int, end: int) -> range:
        return range(bisect_right(self.ends, start), bisect_left(self.starts, end))


def words_from(starts: Sequence[int], end: int) -> list[range]:
    return [range(*each) for each in pairwise([*starts, end])]


class Speller:
    """The user's text stays text: a "[MASK]" in it is punctuation and a word."""

    def __init__(self, tokenizer: Any, longest_name: int) -> None:
        self._backend, self._longest_name = plain_copy(tokenizer), longest_name
        self.first, self.separator, self.mask = tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.mask_token_id
        self.unknown = tokenizer.pad_token_id if tokenizer.unk_token_id is None else tokenizer.unk_token_id
        self.size, self._special = len(tokenizer), set(tokenizer.all_special_ids)

    def __call__(self, text: str) -> list[int]:
        """A name or a description: at least one token, and at most `max_entity_length`."""
        return self.ids_of(text, self._encoded(text))[: self._longest_name] or [self.unknown]

    def row(self, *parts: Sequence[int], after: Sequence[int] = ()) -> Row:
        """`[CLS] part [SEP] part [SEP]`, with a span for each part. `after` is a row's ids to go on from."""
        ids, spans = list(after or [self.first]), []
        for part in parts:
            spans.append(range(len(ids), len(ids) + len(part)))
            ids += [*part, self.separator]
        return Row(ids, spans)

    def tokens(self, text: str) -> Tokens:
        encoded = self._encoded(text)
        ends = [end - 1 for _, end in encoded.offsets]
        # Some tokenizers count the space before a word as its first character.
        starts = [max(0, start - 1 + (text[start - 1 : start] == " ")) for start, _ in encoded.offsets]
        inner = _inside_chinese_words(text)
        word_starts = [
            at
            for at, start in enumerate(starts)
            if not at or not (start < ends[at - 1] or start in inner or is_inside_word(text, start))
        ]
        return Tokens(self.ids_of(text, encoded), starts, ends, word_starts)

    def folded(self, ids: Sequence[int]) -> str:
        """Their text, in the form in which names are compared."""
        return fold(self._backend.decode(list(map(int, ids))))

    def _encoded(self, text: str) -> Any:
        # Set on each call since the flag is lost when a data loader pickles the backend.
        self._backend.encode_special_tokens = True
        # With the space, byte-level tokenizers spell a name on its own as they do within a sentence.
        return self._backend.encode(f" {text}", add_special_tokens=False)

    def ids_of(self, text: str, encoded: Any) -> list[int]:
        """`encoded` is that of the text with a space before it."""
        ids = encoded.ids
        return ids if self._special.isdisjoint(ids) else [self.unknown if at in self._special else at for at in ids]


def _inside_chinese_words(text: str) -> set[int]:
    words = rjieba.tokenize(text) if CHINESE.search(text) else ()
    return {at for _, start, end in words for at in range(start + 1, end)}

"""Packed text as rows of tokens, grouped into the words of a segmenter."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby

import rjieba

from ...tokenization import StructureTokenizer

# Characters past a passage's end that are segmented too. Most tokens of Chinese text are one character.
LOOKAHEAD = 16


@dataclass
class Passage:
    """`words` are the positions of each word's tokens. Special tokens belong to none."""

    ids: list[int]
    words: list[range]


class PassageEncoder:
    """A line break between documents becomes `[SEP]`, while a "[SEP]" in the text stays text."""

    def __init__(self, tokenizer: StructureTokenizer) -> None:
        self.tokenizer = tokenizer
        self.first, self.separator, self.unknown = tokenizer.convert_tokens_to_ids(
            [tokenizer.cls_token, tokenizer.sep_token, tokenizer.unk_token]
        )
        self.special = set(tokenizer.all_special_ids)

    def __call__(self, text: str, length: int) -> Passage:
        """At most `length` tokens, from the start of `text`."""
        passage = Passage([self.first], [])
        for line in text.split("\n"):
            if (room := length - len(passage.ids) - 1) < 1:
                break
            if line:
                self._add(line, room, passage)
        return passage

    def _add(self, line: str, room: int, passage: Passage) -> None:
        ids, _, word_lengths = self.split(line[: room + LOOKAHEAD], room)
        if len(ids) < room and len(line) > room + LOOKAHEAD:
            ids, _, word_lengths = self.split(line, room)
        at = len(passage.ids)
        for length in word_lengths:
            passage.words.append(range(at, at := at + length))
        passage.ids += [*ids, self.separator]

    def split(self, line: str, limit: int | None = None) -> tuple[list[int], list[tuple[int, int]], list[int]]:
        """The first `limit` tokens' ids and offsets, and how many of them each word has."""
        encoded = self.tokenizer(line, add_special_tokens=False, split_special_tokens=True, verbose=False)
        ids = [self.unknown if each in self.special else each for each in encoded["input_ids"][:limit]]
        offsets, own_words = encoded.encodings[0].offsets[:limit], encoded.word_ids()[:limit]
        word_at = [start for word, start, _ in rjieba.tokenize(line) for _ in word]
        # The pieces of one "word" of the tokenizer's, such as a number, go with its first piece.
        starts: dict[int, int] = {}
        keys = [starts.setdefault(word, word_at[span[0]]) for word, span in zip(own_words, offsets, strict=True)]
        return ids, offsets, [len(list(tokens)) for _, tokens in groupby(keys)]

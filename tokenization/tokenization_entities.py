from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import torch

from .entity_names import NameFinder
from .tables import TokenizerThatAmends

# A token's type is its segment, 0 or 1, plus this times its mark. `entity_reading.py` takes the two apart.
SEGMENTS = 2
# Characters in one call.
_WORTH_A_THREAD = 2000


class EntityTokenizer(TokenizerThatAmends):
    """The backbone's tokenizer, which also finds the entities of its `tables`.

    Tokens and offsets are the backbone's. A mention shows only in `token_type_ids`, so any collator, pipeline or head
    carries it to the model. It is found before truncation, so one that is cut stays itself.

    Example:
        >>> tokenizer.find_entities("Take aspirin.")
        [{'start': 5, 'end': 12, 'text': 'aspirin', 'entities': [{'id': 'aspirin', 'name': 'aspirin'}]}]
    """

    def find_entities(self, text: str) -> list[dict[str, Any]]:
        """Each mention, with the entities that it may mean."""
        starts, entities = self.tables["candidates"]
        return [
            {
                "start": start,
                "end": end,
                "text": text[start:end],
                "entities": list(map(self.entity, entities[starts[name] : starts[name + 1]])),
            }
            for start, end, name in self.finder.find(text)
        ]

    def entity(self, number: int) -> dict[str, str]:
        return {"id": self.tables["ids"][number], "name": self.tables["names"][number]}

    def fact(self, number: int) -> dict[str, str]:
        head, relation, tail = (column[number] for column in self.tables["facts"])
        names = self.tables["names"]
        return {"head": names[head], "relation": self.tables["relations"][relation], "tail": names[tail]}

    @cached_property
    def type_names(self) -> frozenset[str]:
        return frozenset(self.tables["types"][1])

    @cached_property
    def finder(self) -> NameFinder:
        return NameFinder(**self.tables["finder"])

    def amended(self, encode: Callable[[], Any], samples: Sequence[Sequence[Any]]) -> Any:
        if not self.tables.get("names"):
            return encode()
        plain, find = [text for texts in samples for text in texts if isinstance(text, str)], self.finder.find
        if sum(map(len, plain)) < _WORTH_A_THREAD:
            encoded, found = encode(), {text: find(text) for text in plain}
        else:
            # The backbone's tokenizer leaves Python idle while it works.
            with ThreadPoolExecutor(1) as thread:
                encoding, found = thread.submit(encode), {text: find(text) for text in plain}
            encoded = encoding.result()
        if "token_type_ids" in encoded:
            for row, encoding, texts in self.rows_of(encoded, "token_type_ids", samples):
                self._mark_row(row, encoding, texts, found)
        return encoded

    def _mark_row(self, row: Any, encoding: Any, texts: Sequence[Any], found: dict[str, Any]) -> None:
        types, sequences = row if isinstance(row, list) else row.tolist(), encoding.sequence_ids
        for sequence, text in enumerate(texts):
            if isinstance(text, str):
                mentions, offsets = found[text], encoding.offsets
            else:
                text, offsets = self._as_one_text(text, encoding, sequence)
                mentions = self.finder.find(text)
            if mentions and sequence in sequences:
                first = sequences.index(sequence)
                mark(types, mentions, offsets, first, first + sequences.count(sequence))
        if types is not row:
            row[:] = torch.tensor(types)

    def _as_one_text(self, words: Sequence[str], encoding: Any, sequence: int) -> tuple[str, list[tuple[int, int]]]:
        text, starts = self.finder.joined(words)
        places = zip(encoding.sequence_ids, encoding.word_ids, strict=True)
        shifts = (starts[word] if own == sequence else 0 for own, word in places)
        return text, [(at + start, at + end) for at, (start, end) in zip(shifts, encoding.offsets, strict=True)]


def mark(types: list[int], mentions: Iterable[tuple[int, int, int]], offsets: list[Any], free: int, stop: int) -> None:
    """In place, for tokens from `free` to `stop`. The mark of name n is 2n + 1 on its first token, and then 2n + 2."""
    for start, end, name in mentions:
        first = bisect_left(offsets, (start,), free, stop)
        # In a script without spaces, a name may begin inside a token.
        free = first - 1 if first > free and offsets[first - 1][1] > start else first
        token_type = SEGMENTS * (2 * name + 1)
        going_on = token_type + SEGMENTS
        while free < stop and offsets[free][0] < end:
            types[free] += token_type
            token_type = going_on
            free += 1

"""The word-level tasks: choosing whole words, and hiding them in one of three ways."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from .passages import Passage

Word = tuple[int, ...]


@dataclass
class Hidden:
    """`moved_to` says, for shuffled words, where each chosen position's token now is."""

    ids: list[int]
    moved_to: dict[int, int] | None = None


WordTask = Callable[[list[int], list[range], Random], Hidden]


def choose_words(passage: Passage, share: float, random: Random) -> list[range]:
    """Words in random order until they hold `share` of the tokens.

    A word that would go over is taken with the chance that makes up the rest, so long words are not passed over.
    """
    chosen, wanted = [], share * sum(map(len, passage.words))
    for word in random.sample(passage.words, len(passage.words)):
        if random.random() * len(word) < wanted:
            chosen.append(word)
        if (wanted := wanted - len(word)) <= 0:
            break
    return chosen


class Masking:
    """MLM. Of the chosen words 80% are masked, 10% become random tokens, and 10% stay.

    A word has one fate, since a part that stayed would give the rest away.
    """

    def __init__(self, tokenizer: Any) -> None:
        self.mask_id = tokenizer.mask_token_id
        self.ordinary_ids = sorted(set(tokenizer.get_vocab().values()) - set(tokenizer.all_special_ids))

    def __call__(self, ids: list[int], chosen: list[range], random: Random) -> Hidden:
        inputs = list(ids)
        for word in chosen:
            if (draw := random.random()) < 0.8:
                inputs[word.start : word.stop] = self.stand_in(tuple(ids[word.start : word.stop]), random)
            elif draw < 0.9:
                inputs[word.start : word.stop] = self.random_tokens(len(word), random)
        return Hidden(inputs)

    def stand_in(self, word: Word, random: Random) -> Sequence[int]:
        return [self.mask_id] * len(word)

    def random_tokens(self, count: int, random: Random) -> list[int]:
        return random.choices(self.ordinary_ids, k=count)


class Correcting(Masking):
    """MAC, as in MacBERT: a similar word of the same length in place of the mask, or random tokens if there is none."""

    def __init__(self, tokenizer: Any, similar: Mapping[Word, Sequence[Word]]) -> None:
        super().__init__(tokenizer)
        self.similar = similar

    def stand_in(self, word: Word, random: Random) -> Sequence[int]:
        return random.choice(self.similar[word]) if word in self.similar else self.random_tokens(len(word), random)


def shuffling(ids: list[int], chosen: list[range], random: Random) -> Hidden:
    """PLM, as in PERT: the tokens of 90% of the chosen words change places, and the others stay."""
    moved_to = {at: at for word in chosen for at in word}
    places = [at for word in chosen if random.random() < 0.9 for at in word]
    moved_to.update(zip(places, random.sample(places, len(places)), strict=True))
    inputs = list(ids)
    for origin, place in moved_to.items():
        inputs[place] = ids[origin]
    return Hidden(inputs, moved_to)

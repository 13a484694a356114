"""Candidate answers as token ids. The slot is sized from all candidates, so its length never tells which is right."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import torch

from .padding import pad_rows

# Virtual tokens have negative ids: the end of an answer, the word itself inside its sense, ten digits, and prompts.
END, HEADWORD, FIRST_DIGIT, FIRST_PROMPT = -1, -2, -3, -13
# A mean of states needs no room for the answer's tokens.
SIMILARITY_SLOT_LENGTH = 4
SIMILARITY_ANSWER_LENGTH = 64


@dataclass(frozen=True, eq=False)
class Candidates:
    """`ids` has one row per name. For `embedding`, `index_rows` says where the model's index has each, or is -1."""

    names: Sequence[str]
    ids: torch.Tensor
    slot_length: int
    index_rows: torch.Tensor | None = None

    def select(self, indices: Sequence[int]) -> Candidates:
        index_rows = None if self.index_rows is None else self.index_rows[list(indices)]
        names = [self.names[index] for index in indices]
        return Candidates(names, self.ids[list(indices)], self.slot_length, index_rows)


def without_headword(answer: list[int], word: list[int]) -> list[int]:
    """A word inside its own sense matches every sentence alike, so it is written as a sign, as dictionaries do."""
    if not word or len(answer) <= len(word):
        return answer
    written: list[int] = []
    for token in answer:
        written.append(token)
        if written[-len(word) :] == word:
            written[-len(word) :] = [HEADWORD]
    return answer if set(written) == {HEADWORD} else written


def discrete_answers(
    names: Sequence[str], tokens: Sequence[list[int]], max_length: int, min_length: int = 1
) -> Candidates:
    """Each answer's first tokens, filled up with `END`. Answers that start alike go on with what tells them apart."""
    whole = [[*answer, END] for answer in tokens]
    rows = [answer[:max_length] for answer in whole]
    for alike in _groups(map(tuple, rows)):
        for index, tail in zip(alike, _telling_tails([whole[index] for index in alike]), strict=True):
            rows[index] += tail
    length = max(min_length, *map(len, rows))
    return Candidates(names, torch.tensor([row + [END] * (length - len(row)) for row in rows]), length)


def continuous_answers(names: Sequence[str], numbers: Sequence[int], count: int) -> Candidates:
    """One virtual token per digit of each answer's number, of `count` in all."""
    rows = [_digits(number, count) for number in numbers]
    return Candidates(names, torch.tensor(rows), len(rows[0]))


def similarity_answers(names: Sequence[str], tokens: Sequence[list[int]]) -> Candidates:
    """Each answer's tokens. Those with the same tokens, in any order, would have one mean, so they get a number."""
    rows = [answer[:SIMILARITY_ANSWER_LENGTH] for answer in tokens]
    _number_alike(rows, (tuple(sorted(row)) for row in rows))
    return Candidates(names, pad_rows(rows), SIMILARITY_SLOT_LENGTH)


def embedding_answers(
    names: Sequence[str], tokens: Sequence[list[int]], start: list[int], end: int, index_rows: Sequence[int]
) -> Candidates:
    """Each answer as a text of its own, between `start` and `end`. Those with the same tokens get a number."""
    rows = [answer[:SIMILARITY_ANSWER_LENGTH] for answer in tokens]
    _number_alike(rows, map(tuple, rows))
    return Candidates(names, pad_rows([[*start, *row, end] for row in rows]), 1, torch.tensor(index_rows))


def _number_alike(rows: list[list[int]], keys: Iterable[Hashable]) -> None:
    for alike in _groups(keys):
        for number, index in enumerate(alike[1:], 1):
            rows[index] += [FIRST_DIGIT] * (number // 10) + [FIRST_DIGIT - number % 10]


def _telling_tails(answers: list[list[int]]) -> list[list[int]]:
    """For each answer, its tokens at the places where the answers branch. Equal answers are numbered."""
    if len(answers) == 1:
        return [[]]
    branching = next((tokens for tokens in zip(*answers, strict=False) if len(set(tokens)) > 1), None)
    if branching is None:
        return [_digits(number, len(answers)) for number in range(len(answers))]
    tails = [[token] for token in branching]
    for branch in _groups(branching):
        for index, tail in zip(branch, _telling_tails([answers[index] for index in branch]), strict=True):
            tails[index] += tail
    return tails


def _groups(keys: Iterable[Hashable]) -> list[list[int]]:
    indices = defaultdict(list)
    for index, key in enumerate(keys):
        indices[key].append(index)
    return list(indices.values())


def _digits(number: int, count: int) -> list[int]:
    return [FIRST_DIGIT - int(digit) for digit in str(number).zfill(len(str(count - 1)))]

"""CoNLL columns: a token per line with its tag last, and an empty line after each sentence."""

from __future__ import annotations

import re
from itertools import groupby

from ...errors import InputError
from ..records import Records
from ..tags import TAG

_SAMPLE_LINES = 2000
_NOT_A_TOKEN = re.compile(r"-DOCSTART-|# ?\w+ ?=")


def is_conll(lines: list[str]) -> bool:
    tags = [cells[-1] for line in lines[:_SAMPLE_LINES] if len(cells := line.split()) > 1]
    return "O" in tags and sum(bool(TAG.fullmatch(tag)) for tag in tags) >= 0.8 * len(tags)


def read_conll(name: str, lines: list[str]) -> Records:
    numbered = [(number, line.split()) for number, line in enumerate(lines, 1) if not _NOT_A_TOKEN.match(line)]
    if numbered[0][1] and not TAG.fullmatch(numbered[0][1][-1]):
        del numbered[0]  # A header.
    records = Records(name)
    for is_sentence, group in groupby(numbered, key=lambda each: bool(each[1])):
        if not is_sentence:
            continue
        sentence = list(group)
        for number, cells in sentence:
            if not TAG.fullmatch(cells[-1]):
                raise InputError(f"{name}, line {number}: expected a token and then a tag such as O, B-PER or I-PER")
        # Some files count the tokens in a first column.
        is_counted = all(
            len(cells) > 2 and cells[0] in (str(at), str(at + 1)) for at, (_, cells) in enumerate(sentence)
        )
        # A tag alone is that of a space, in a file with a character per line.
        tokens = [cells[is_counted] if len(cells) > 1 else " " for _, cells in sentence]
        records.rows.append((f"line {sentence[0][0]}", {"tokens": tokens, "tags": [each[-1] for _, each in sentence]}))
    return records

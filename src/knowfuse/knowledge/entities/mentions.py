"""Finding names in text."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

# A name in capitals and no longer than this is an acronym, and keeps its case: the gene WAS is not the verb.
LONGEST_ACRONYM = 5
# Thai, Lao, Tibetan, Myanmar and Khmer; and from U+2E80 on, Chinese, Japanese and Korean, whose particles attach.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u2e80-\U0003ffff]")
_VARIANTS = {"’": "'", "ς": "σ", **dict.fromkeys("-‐‑–", " ")}


class Mention(NamedTuple):
    """`entities` are those that it may mean. `rivals` share its name, and a link has ruled them out.

    `by_name` are those of `entities` that it calls by their own name, and not by an alias. `Linker` fills in both.
    """

    start: int
    end: int
    entities: tuple[int, ...]
    rivals: tuple[int, ...] = ()
    by_name: tuple[int, ...] = ()

    @property
    def span(self) -> range:
        return range(self.start, self.end)


class Spelling(NamedTuple):
    folded: str
    is_acronym: bool


class MentionFinder:
    """The leftmost and then longest names, as whole words where the script has words, in any case and accents.

    Example:
        >>> MentionFinder([("fever", 0), ("hay fever", 1), ("Hay-fever", 2)]).find("Hay fever, not feverish")[0][:3]
        (0, 9, (1, 2))
    """

    def __init__(self, names: Iterable[tuple[str, int]]) -> None:
        owners: dict[str, set[tuple[int, bool]]] = defaultdict(set)
        for name, entity in names:
            if spelling := spelling_of(name):
                owners[spelling.folded].add((entity, spelling.is_acronym))
        self._owners = list(map(tuple, owners.values()))
        self._automaton = AhoCorasick(list(owners), store_patterns=False)

    def find(self, text: str) -> list[Mention]:
        folded, mentions, free_from = fold(text), [], 0
        # Overlapping, since the longest name at a place may end inside a word where a shorter one does not.
        found = self._automaton.find_matches_as_indexes(folded, overlapping=True)
        for start, minus_end, name in sorted((start, -end, name) for name, start, end in found):
            if start < free_from or is_inside_word(folded, start) or is_inside_word(folded, end := -minus_end):
                continue
            meant = {entity for entity, acronym in self._owners[name] if not acronym or text[start:end].isupper()}
            if meant:
                mentions.append(Mention(start, free_from := end, tuple(sorted(meant))))
        return mentions

    def named(self, name: str) -> tuple[int, ...]:
        """The entities that have just this name."""
        return next((each.entities for each in self.find(name) if each.end - each.start == len(name)), ())


def fold(text: str) -> str:
    """Without case, accents, hyphens or full-width forms, and of the same length, so that places carry over."""
    return text.lower().replace("-", " ") if text.isascii() else "".join(map(_fold_character, text))


def is_inside_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and _is_word_part(text[at - 1]) and _is_word_part(text[at])


def spelling_of(name: str) -> Spelling | None:
    """None for a single letter, a number or a sign, which would match everywhere."""
    folded = fold(name).strip()
    if not any(map(str.isalpha, folded)) or (len(folded) == 1 and _is_word_part(folded)):
        return None
    return Spelling(folded, name.isupper() and len(name) <= LONGEST_ACRONYM and _is_word_part(folded[0]))


@cache
def folds() -> tuple[str, str]:
    """All characters that `fold` changes, and what it makes of them."""
    pairs = [
        (each, folded) for each in map(chr, range(0x30000)) if (folded := _fold_character.__wrapped__(each)) != each
    ]
    return "".join(each for each, _ in pairs), "".join(folded for _, folded in pairs)


@cache
def word_characters() -> str:
    """All that words are made of, as in a regular expression's class."""
    ranges = []
    for is_word, codes in groupby((*range(0x2E81), *range(0xE0000, 0xE0200)), lambda code: _is_word_part(chr(code))):
        if is_word and (run := list(codes)):
            ranges.append(f"{chr(run[0])}-{chr(run[-1])}")
    return "".join(ranges)


@cache
def _is_word_part(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN" and not _UNSPACED.match(character)


@cache
def _fold_character(character: str) -> str:
    base, *marks = list(unicodedata.normalize("NFKD", character))
    # Only on Latin letters: the marks of kana or Cyrillic make another letter.
    is_plain = not marks or (base.isascii() and all(map(unicodedata.combining, marks)))
    base = base if is_plain else character
    return _VARIANTS.get(base, base.lower()[0])

"""Tokenizing the user's text so that it stays text, and finding names in it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

from tokenizers import Tokenizer

_FIRST_CJK = "\u2e80"


def plain_copy(tokenizer: Any) -> Tokenizer:
    """The tokenizer's backend, without the padding and truncation of whoever used it last."""
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    backend.no_padding()
    backend.no_truncation()
    return backend


class PlainTextEncoder:
    """Encodes without special tokens: "[MASK]" in a definition is punctuation and a word."""

    def __init__(self, tokenizer: Any) -> None:
        self._backend = plain_copy(tokenizer)
        self._unknown = tokenizer.unk_token_id
        self._special = set(tokenizer.all_special_ids)

    def __call__(self, text: str) -> list[int]:
        # Set on each call since the flag is lost when a data loader pickles the backend.
        self._backend.encode_special_tokens = True
        ids = self._backend.encode(unicodedata.normalize("NFC", text), add_special_tokens=False).ids
        return [self._unknown if token in self._special else token for token in ids]


def split_at_name(text: str, name: str) -> list[str]:
    """The text around each mention of `name`, whatever its case, accents, hyphens, possessive or plural.

    "Chronic kidney disease (CKD)" is also mentioned by the part before the brackets, and by the acronym.
    """
    spellings, folded = [name], _fold(text)
    if bracketed := re.fullmatch(r"(.+?)\s*[(（](.+)[)）]", name):
        spellings += [bracketed[1], *filter(str.isupper, [bracketed[2]])]
    patterns = [pattern for spelling in spellings if (pattern := _mention_pattern(_fold(spelling), folded))]
    parts, done = [], 0
    for start, end in _whole_matches("|".join(patterns), folded, 0, len(text)) if patterns else ():
        parts.append(text[done:start])
        done = end
    return [*parts, text[done:]]


def _mention_pattern(name: str, text: str) -> str | None:
    """None where `text` cannot hold the name, which saves compiling a pattern."""
    words = [word.removesuffix("'s") or word for word in re.findall(r"[^\s\-]+", name)] or [name]
    ending = "(?:e?s)?" if _is_spaced(name[-1]) else ""
    if len(words[-1]) > 2 and words[-1].endswith("y"):
        words[-1], ending = words[-1][:-1], "(?:ys?|ies)"
    if not all(word in text for word in words):
        return None
    return r"(?:'s)?[\s\-]*".join(map(re.escape, words)) + ending


def find_word(sentence: str, word: str, phrase: str = "") -> tuple[int, int]:
    """The span of `word`, whole or else inflected, and inside `phrase` if that occurs. Empty if it is not there."""
    sentence, word = _fold(sentence), _fold(word)
    at = sentence.find(_fold(phrase)) if phrase else -1
    phrase_span = [(at, at + len(phrase))] if at >= 0 else []
    patterns = [re.escape(word)]
    if _is_spaced(word[-1]):
        patterns.append(re.escape(word[:-1] if len(word) > 3 else word) + r"\w*")
    for span in [*phrase_span, (0, len(sentence))]:
        for pattern in patterns:
            if found := next(_whole_matches(pattern, sentence, *span), None):
                return found
    return phrase_span[0] if phrase_span else (0, 0)


def _whole_matches(pattern: str, text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Matches that neither start nor end inside a word."""
    for match in re.compile(pattern).finditer(text, start, end):
        if not any(is_inside_word(text, at) for at in match.span()):
            yield match.span()


def is_inside_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and _is_spaced(text[at - 1]) and _is_spaced(text[at])


def _is_spaced(character: str) -> bool:
    """Whether this is a letter or digit of a script that puts spaces between words."""
    return character.isalnum() and character < _FIRST_CJK


def _fold(text: str) -> str:
    """Without case, accents or typographic variants, and of the same length, so that spans carry over."""
    return text.lower() if text.isascii() else "".join(map(_fold_character, text))


@cache
def _fold_character(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character)
    base = parts[0] if all(map(unicodedata.combining, parts[1:])) else character
    return {"’": "'", "‐": "-", "–": "-"}.get(base, base.lower()[0])

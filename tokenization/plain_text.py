"""Tokenizing the user's text so that it stays text, and finding names in it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

from tokenizers import Tokenizer

_FIRST_CJK = "\u2e80"


class PlainTextEncoder:
    """Encodes without special tokens: "[MASK]" in a definition is punctuation and a word."""

    def __init__(self, tokenizer: Any) -> None:
        self._backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._backend.no_padding()
        self._backend.no_truncation()
        self._unknown = tokenizer.unk_token_id
        self._special = set(tokenizer.all_special_ids)

    def __call__(self, text: str) -> list[int]:
        # Set on each call since the flag is lost when a data loader pickles the backend.
        self._backend.encode_special_tokens = True
        ids = self._backend.encode(unicodedata.normalize("NFC", text), add_special_tokens=False).ids
        return [self._unknown if token in self._special else token for token in ids]


def split_at_name(text: str, name: str) -> list[str]:
    """The text around each mention of `name`, whatever its case, accents, hyphens or plural."""
    words = re.findall(r"[^\s\-]+", _fold(name)) or [_fold(name)]
    plural = "(?:e?s)?" if _is_spaced(name[-1]) else ""
    parts, done, folded = [], 0, _fold(text)
    if all(word in folded for word in words):
        for start, end in _whole_matches(r"[\s\-]*".join(map(re.escape, words)) + plural, folded, 0, len(text)):
            parts.append(text[done:start])
            done = end
    return [*parts, text[done:]]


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
        if not any(0 < at < len(text) and _is_spaced(text[at - 1]) and _is_spaced(text[at]) for at in match.span()):
            yield match.span()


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

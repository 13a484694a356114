"""Tokenizing the user's text so that it stays text, and finding names in it."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

from tokenizers import Tokenizer

# Letters and digits of the scripts that put spaces between words (everything below CJK).
_SPACED = r"[^\W\u2e80-\U0010ffff_]"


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
    """The text around each mention of `name`, in any case, hyphenation or plural, but not inside another word."""
    words = re.findall(r"[^\s\-]+", name) or [name]
    if words[0].casefold() not in text.casefold():
        return [text]
    start = f"(?<!{_SPACED})" if re.match(_SPACED, name) else ""
    end = f"(?:e?s)?(?!{_SPACED})" if re.match(_SPACED, name[-1]) else ""
    return re.split(start + r"[\s\-]*".join(map(re.escape, words)) + end, text, flags=re.IGNORECASE)


def find_word(sentence: str, word: str, phrase: str = "") -> tuple[int, int]:
    """The span of `word`: inside `phrase` if that occurs, else whole, else inflected. Empty if it is not there."""
    phrase_at = re.search(re.escape(phrase), sentence, re.IGNORECASE) if phrase else None
    patterns = [re.escape(word)]
    if re.match(_SPACED, word):
        stem = word[:-1] if len(word) > 3 else word
        patterns[:0] = [f"(?<!{_SPACED}){re.escape(word)}(?!{_SPACED})", f"(?<!{_SPACED}){re.escape(stem)}{_SPACED}*"]
    for start, end in ([phrase_at.span()] if phrase_at else []) + [(0, len(sentence))]:
        for pattern in patterns:
            if found := re.compile(pattern, re.IGNORECASE).search(sentence, start, end):
                return found.span()
    return phrase_at.span() if phrase_at else (0, 0)

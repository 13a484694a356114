"""Text as the keys of vectors. Training and the published model read it with the same tokenizer."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers

from ..knowledge.entities.mentions import is_inside_word
from ..knowledge.records import CHINESE
from .table import ENTITY, RELATION

UNKNOWN = "[UNK]"
_SPECIAL = re.compile(r"<.+>|\[.+\]|UNK|PAD")
_CHINESE = CHINESE.pattern.strip("[]")
# A Chinese character, or a run of other letters and digits with their marks. Punctuation is no word.
_WORD = rf"[{_CHINESE}]|[[\p{{L}}\p{{M}}\p{{N}}]&&[^{_CHINESE}]]+"


def word_splitter() -> pre_tokenizers.PreTokenizer:
    return pre_tokenizers.Split(Regex(_WORD), "removed", invert=True)


def word_tokenizer(keys: Sequence[str]) -> Tokenizer:
    """A token's id is its key's row. Keys of several words are found first, the longest at each place.

    Text is lower-cased if no word has capitals, and `_` counts as a space.
    """
    rows = {key: row for row, key in enumerate(keys)}
    rows.setdefault(UNKNOWN, len(keys))
    tokenizer = Tokenizer(models.WordLevel(rows, UNKNOWN))
    words = [key for key in keys if not key.startswith((ENTITY, RELATION))]
    steps = [normalizers.NFC(), normalizers.Replace(Regex(r"[\s_]+"), " ")]
    if all(word == word.lower() or _SPECIAL.fullmatch(word) for word in words):
        steps.append(normalizers.Lowercase())
    tokenizer.normalizer = normalizer = normalizers.Sequence(steps)
    tokenizer.pre_tokenizer = splitter = word_splitter()
    # Of two that are read alike, the first.
    spellings = {
        normalizer.normalize_str(word): word for word in words[::-1] if not (word.isascii() and word.isalnum())
    }
    compounds = (word for spelling, word in spellings.items() if _is_compound(spelling, splitter))
    tokenizer.add_tokens([AddedToken(word, single_word=_has_edges(word), normalized=True) for word in compounds])
    others = (key for key in keys if key.startswith((ENTITY, RELATION)))
    tokenizer.add_tokens([AddedToken(key, single_word=True, normalized=False) for key in others])
    return tokenizer


def _is_compound(word: str, splitter: pre_tokenizers.PreTokenizer) -> bool:
    """Keys such as "the." or "'s" are left out: they would take the place of plain words."""
    spans = [span for _, span in splitter.pre_tokenize_str(word)]
    return len(spans) > 1 and spans[0][0] == 0 and word == word.strip()


def _has_edges(word: str) -> bool:
    """Whether its script has spaces, so that it must not match inside a longer word."""
    return all(is_inside_word(f"a{end}", 1) or not end.isalnum() for end in (word[0], word[-1]))

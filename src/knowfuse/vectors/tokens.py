"""Text as the keys of vectors. Training and the published model read it with the same tokenizer."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers

from ..knowledge.entities.mentions import is_inside_word
from ..knowledge.records import CHINESE
from .table import ENTITY, RELATION

UNKNOWN = "[UNK]"
_CHINESE = CHINESE.pattern.strip("[]")
# A Chinese character, or a run of other letters and digits with their marks. Punctuation is no word.
_WORD = rf"[{_CHINESE}]|[[\p{{L}}\p{{M}}\p{{N}}]&&[^{_CHINESE}]]+"


def word_splitter() -> pre_tokenizers.PreTokenizer:
    return pre_tokenizers.Split(Regex(_WORD), "removed", invert=True)


def word_tokenizer(keys: Sequence[str]) -> Tokenizer:
    """A token's id is its key's row. Keys of several words are found first, the longest at each place.

    Text is lower-cased if no word has capitals.
    """
    rows = {key: row for row, key in enumerate(keys)}
    rows.setdefault(UNKNOWN, len(keys))
    tokenizer = Tokenizer(models.WordLevel(rows, UNKNOWN))
    words = [key for key in keys if not key.startswith((ENTITY, RELATION))]
    lower = [normalizers.Lowercase()] * all(word == word.lower() or word == UNKNOWN for word in words)
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), normalizers.Replace(Regex(r"\s+"), " "), *lower])
    tokenizer.pre_tokenizer = splitter = word_splitter()
    compounds = (word for word in words if not re.fullmatch("[a-zA-Z0-9]*", word) and _is_compound(word, splitter))
    tokenizer.add_tokens(
        [
            *(AddedToken(word, single_word=_has_edges(word), normalized=True) for word in compounds),
            *(
                AddedToken(key, single_word=True, normalized=False)
                for key in keys
                if key.startswith((ENTITY, RELATION))
            ),
        ]
    )
    return tokenizer


def _is_compound(word: str, splitter: pre_tokenizers.PreTokenizer) -> bool:
    """Keys such as "the." or "'s" are left out: they would take the place of plain words."""
    spans = [span for _, span in splitter.pre_tokenize_str(word)]
    return len(spans) > 1 and spans[0][0] == 0 and word == word.strip()


def _has_edges(word: str) -> bool:
    """Whether its script has spaces, so that it must not match inside a longer word."""
    return all(is_inside_word(f"a{end}", 1) or not end.isalnum() for end in (word[0], word[-1]))

"""How much of a text the table describes, and how much of it a tokenizer cannot read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...knowledge.records import is_chinese


def unknown_rates(tokenizer: Any, texts: Sequence[str]) -> tuple[float, float]:
    """The share of `[UNK]` among all tokens, and among the Chinese characters."""
    tokens = unknown = chinese = unknown_chinese = 0
    for text in texts:
        encoded = tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)
        spans = zip(encoded["input_ids"], encoded.encodings[0].offsets, strict=True)
        lost = [text[start:end] for each, (start, end) in spans if each == tokenizer.unk_token_id]
        tokens, unknown = tokens + len(encoded["input_ids"]), unknown + len(lost)
        chinese += sum(map(is_chinese, text))
        unknown_chinese += sum(map(is_chinese, "".join(lost)))
    return unknown / max(tokens, 1), unknown_chinese / max(chinese, 1)

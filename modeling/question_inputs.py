"""A question or a pair of texts as tokens, the same in fine-tuning and afterwards."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

# A "[SEP]" in the user's text is punctuation and a word.
AS_TEXT = {"split_special_tokens": True, "verbose": False}
_SENTENCE_BREAK = re.compile(r"(?<=[.?!])\s+(?=[\"“(]?[A-Z])|(?<=[。？！])\s*(?=\S)|\s*\n\s*")


def encode_pair(tokenizer: Any, text: str, pair: str = "", max_length: int = 512) -> Any:
    """One row of a text, or of two. The longer is cut."""
    return tokenizer([text], [pair] if pair else None, truncation=True, max_length=max_length, **AS_TEXT)


def encode_question(
    tokenizer: Any, question: str, context: str = "", options: Sequence[str] = (), max_length: int = 512
) -> Any:
    """One row of `question [SEP] context`, or one per option, which follows the question. Only the context is cut."""
    if options and not context:
        question, context = without_case_description(question)
    firsts = [f"{question} {option}" for option in options] or [question]
    longest = max(map(len, tokenizer(firsts, add_special_tokens=False, **AS_TEXT)["input_ids"]))
    room = max_length - tokenizer.num_special_tokens_to_add(pair=bool(context)) - bool(context)
    if longest > room:
        raise ValueError(f"the question has {longest} tokens and is never cut, but max_length leaves room for {room}")
    if not context:
        return tokenizer(firsts, **AS_TEXT)
    return tokenizer(firsts, [context] * len(firsts), truncation="only_second", max_length=max_length, **AS_TEXT)


def without_case_description(text: str) -> tuple[str, str]:
    """An exam question tells of a case and then asks. Returns the sentence that asks, and the others."""
    sentences = [sentence for sentence in _SENTENCE_BREAK.split(text) if sentence] or [text]
    asking = [at for at, sentence in enumerate(sentences) if "?" in sentence or "？" in sentence]
    return sentences.pop(asking[-1] if asking else -1), " ".join(sentences)


def max_length_of(model: Any, tokenizer: Any) -> int:
    """The length that the model was fine-tuned with, or else the most that it takes."""
    tuned = getattr(model.config, "knowfuse_task", {}).get("max_length")
    return tuned or min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 512))

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...errors import InputError
from ...settings import setting
from ..config import InfusionConfig

ANSWERS = ("discrete", "continuous", "similarity", "embedding")
PROMPT_LENGTH = 3
OBJECTIVES = ("answer", "prompt_mlm", "mlm")


@dataclass
class LongAnswerConfig(InfusionConfig):
    """`TrainingArguments`, `InfusionConfig`'s settings, and the method's own."""

    answer: str | None = setting(
        None,
        "discrete, continuous, similarity or embedding. Default: discrete for senses; for attributes embedding if "
        "the backbone is a sentence-transformers model and no prompt is given, and else similarity.",
    )
    prompt: str | None = setting(
        None, "learned (the default); the text prompts plain, quoted, among or context; or your own template."
    )
    prompt_length: int | None = setting(None, f"Learned tokens per prompt. Default: {PROMPT_LENGTH}.")
    objective: str = setting(
        "answer", "answer; or, as ablations, plain MLM on the filled-in prompt (prompt_mlm) or on the bare text (mlm)."
    )
    entity_slot: bool = setting(True, "Predict the entity, for attributes.")
    category_slot: bool = setting(True, "Predict the category, for attributes with more than one.")
    max_answer_length: int = setting(8, "Tokens of a discrete answer. Answers that start alike get more.")
    max_context_length: int | None = setting(None, "Tokens read at once. Default: 24 around a word, 96 of a text.")
    mlm_ratio: float | None = setting(
        None, "Plain MLM examples per knowledge example. Default: 0.1, or 0 if the backbone has no MLM head to keep."
    )
    mlm_eval_file: str | None = setting(
        None, "Plain text, one passage per line, for the MLM loss before and after. Default: the probe's texts."
    )

    def __post_init__(self) -> None:
        self.require(self.answer in (None, *ANSWERS), "answer", f"one of {', '.join(ANSWERS)}")
        self.require(self.objective in OBJECTIVES, "objective", f"one of {', '.join(OBJECTIVES)}")
        self.require(self.mlm_ratio is None or self.mlm_ratio >= 0, "mlm_ratio", "at least 0")
        self.require_positive("prompt_length", "max_answer_length", "max_context_length")
        super().__post_init__()

    def fit_method_defaults(self, shape: str, slots: Sequence[str], has_mlm_head: bool, is_embedder: bool) -> None:
        has_prompt = self.prompt is not None or self.prompt_length is not None or self.objective == "prompt_mlm"
        can_embed = "entity" in slots and not has_prompt
        # Among thousands of names, most never trained, token-by-token answers seldom find the right one. And a plain
        # masked LM's vectors of whole texts are a worse start than its embeddings of tokens.
        for_attributes = "embedding" if can_embed and is_embedder else "similarity"
        self.answer = self.answer or ("discrete" if shape == "senses" else for_attributes)
        if self.answer == "embedding" and not can_embed:
            raise InputError("--answer embedding ranks two or more entities, and has no prompt; try similarity")
        if self.answer != "embedding":
            self.prompt = self.prompt or "learned"
            self.prompt_length = self.prompt_length or PROMPT_LENGTH
        self.max_context_length = self.max_context_length or (24 if shape == "senses" else 96)
        if self.mlm_ratio is None:
            self.mlm_ratio = 0.1 if has_mlm_head else 0.0

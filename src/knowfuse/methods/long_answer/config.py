from __future__ import annotations

from dataclasses import dataclass

from ...settings import setting
from ..config import InfusionConfig

ANSWERS = ("discrete", "continuous", "similarity")
OBJECTIVES = ("answer", "prompt_mlm", "mlm")


@dataclass
class LongAnswerConfig(InfusionConfig):
    """`TrainingArguments`, `InfusionConfig`'s settings, and the method's own."""

    answer: str | None = setting(
        None, "discrete, continuous or similarity. Default: discrete for senses, similarity for attributes."
    )
    prompt: str = setting("learned", "learned; the text prompts plain, quoted, among or context; or your own template.")
    prompt_length: int = setting(3, "Learned tokens per prompt.")
    objective: str = setting(
        "answer", "answer; or, as ablations, plain MLM on the filled-in prompt (prompt_mlm) or on the bare text (mlm)."
    )
    entity_slot: bool = setting(True, "Predict the entity, for attributes.")
    category_slot: bool = setting(True, "Predict the category, for attributes with more than one.")
    max_answer_length: int = setting(8, "Tokens of a discrete answer. Answers that start alike get more.")
    max_context_length: int | None = setting(None, "Tokens of text. Default: 24 around a word, 96 of an attribute.")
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

    def fit_method_defaults(self, shape: str, has_mlm_head: bool) -> None:
        # Among thousands of names, most never trained, token-by-token answers seldom find the right one.
        self.answer = self.answer or ("discrete" if shape == "senses" else "similarity")
        self.max_context_length = self.max_context_length or (24 if shape == "senses" else 96)
        if self.mlm_ratio is None:
            self.mlm_ratio = 0.1 if has_mlm_head else 0.0

"""The tokenizers. Every other file here is copied into checkpoints, like those of `knowfuse.modeling`."""

from transformers import AutoTokenizer

from ..modeling.configuration_long_answer import LongAnswerPromptConfig
from .tokenization_long_answer import LongAnswerTokenizer

__all__ = ["LongAnswerTokenizer"]

AutoTokenizer.register(LongAnswerPromptConfig, fast_tokenizer_class=LongAnswerTokenizer, exist_ok=True)

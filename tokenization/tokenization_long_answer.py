from __future__ import annotations

from functools import cached_property

from .long_answer_answers import Candidates  # noqa: F401  (transformers 4 copies only direct imports of a local folder)
from .long_answer_prompts import PromptBuilder, PromptSettings
from .tables import TokenizerWithTables


class LongAnswerTokenizer(TokenizerWithTables):
    """The backbone's tokenizer, with the prompt settings and the candidate answers of an infusion."""

    @cached_property
    def prompt_builder(self) -> PromptBuilder:
        return PromptBuilder(self, PromptSettings(**self.tables["prompts"]), self.tables["candidates"])

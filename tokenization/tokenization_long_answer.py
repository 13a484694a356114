from __future__ import annotations

from functools import cached_property

# From a local folder, transformers 4 finds only the files that this one imports itself.
from .long_answer_answers import Candidates  # noqa: F401
from .long_answer_prompts import PromptBuilder, PromptSettings
from .padding import pad_rows  # noqa: F401
from .plain_text import PlainTextEncoder  # noqa: F401
from .tables import TokenizerWithTables


class LongAnswerTokenizer(TokenizerWithTables):
    """The backbone's tokenizer, with the prompt settings and the candidate answers of an infusion."""

    @cached_property
    def prompt_builder(self) -> PromptBuilder:
        tables = self.tables
        settings = PromptSettings(**tables["prompts"])
        return PromptBuilder(
            self, settings, tables["candidates"], tables.get("entity_ids", {}), tables.get("homonyms", {})
        )

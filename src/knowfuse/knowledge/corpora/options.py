from __future__ import annotations

from dataclasses import dataclass

from ...settings import Checked, setting


@dataclass
class CorpusOptions(Checked):
    """For a corpus."""

    text_column: str | None = setting(None, "The column or key with the text. Default: text, content or the like.")
    corpus_encoding: str | None = setting(None, "The corpus's encoding, such as utf-8 or gbk. Default: detected.")
    corpus_config: str | None = setting(None, "The configuration of a Hub data set, such as 20231101.zh.")
    corpus_split: str = setting("train", "The split of a Hub data set.")
    max_corpus_characters: int | None = setting(None, "Stop reading the corpus after this many characters.")

    def __post_init__(self) -> None:
        self.require_positive("max_corpus_characters")

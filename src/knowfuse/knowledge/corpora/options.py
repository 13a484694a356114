from __future__ import annotations

import re
from dataclasses import dataclass

from ...settings import Checked, setting

CORPUS_FORMATS = ("txt", "json", "jsonl", "csv", "tsv", "xlsx", "parquet")
TEXT_COLUMNS = ("text", "content", "context", "正文", "内容", "文本", "passage", "sentence", "text_a")


@dataclass
class CorpusOptions(Checked):
    """For a corpus."""

    text_column: str | None = setting(None, "The text's columns or keys, with commas. Default: text or the like.")
    corpus_format: str | None = setting(None, "txt, jsonl, csv, tsv, xlsx or parquet. Default: by each file's name.")
    corpus_encoding: str | None = setting(None, "The corpus's encoding, such as utf-8 or gbk. Default: detected.")
    corpus_delimiter: str | None = setting(None, "The character between a table's cells, or 'tab'. Default: detected.")
    corpus_sheet: str | None = setting(None, "The sheet to read, in a workbook with several.")
    corpus_config: str | None = setting(None, "The configuration of a Hub data set, such as 20231101.zh.")
    max_corpus_characters: int | None = setting(None, "Stop reading the corpus after this many characters.")

    @property
    def text_columns(self) -> tuple[str, ...]:
        """In lower case: those that were named, or else the usual ones in the order of preference."""
        named = re.split("[,，]", self.text_column or "")
        return tuple(name.strip().casefold() for name in named if name.strip()) or TEXT_COLUMNS

    def __post_init__(self) -> None:
        self.require(
            self.corpus_format in (None, *CORPUS_FORMATS), "corpus_format", f"one of {', '.join(CORPUS_FORMATS)}"
        )
        self.require_positive("max_corpus_characters")

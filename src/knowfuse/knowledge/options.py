"""Settings that say how to read a source. Each field is also a command-line flag."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


def _option(help: str) -> Any:
    return field(default=None, metadata={"help": help})


@dataclass
class FileOptions:
    """For any file. Left unset, each follows from the file."""

    file_format: str | None = _option("csv, tsv, excel, json, parquet, obo or wordnet. Default: by the file's name.")
    encoding: str | None = _option("The text encoding, such as utf-8 or gbk. Default: detected.")
    delimiter: str | None = _option("The character between cells, or 'tab'. Default: detected.")
    sheet: str | None = _option("The sheet to read, in a workbook with several.")


@dataclass
class LexiconOptions(FileOptions):
    """A column is named by its header or, in a file without one, by its number from 1."""

    word_column: str | None = _option("The column of words, for senses in context.")
    sense_column: str | None = _option("The column of senses.")
    sentence_column: str | None = _option("The column of example sentences.")
    phrase_column: str | None = _option("The column of phrases in which the word occurs.")
    entity_column: str | None = _option("The column of entities or terms, for attributes and glossaries.")
    category_column: str | None = _option("The column that says which kind of fact a row holds.")
    text_column: str | None = _option("The column of facts or definitions.")
    categories: list[str] | None = _option("Keep only these categories (in a wide table: these columns).")
    fill_down: bool | None = _option("A row without a word or entity belongs to the one above.")

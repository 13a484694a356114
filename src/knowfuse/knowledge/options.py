"""Settings that say how to read a source. Each field is also a command-line flag."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ..settings import setting


@dataclass
class TextOptions:
    """For files of text."""

    encoding: str | None = setting(None, "The text encoding, such as utf-8 or gbk. Default: detected.")


@dataclass
class FileOptions(TextOptions):
    """For any file. Left unset, each follows from the file."""

    file_format: str | None = setting(
        None, "csv, tsv, excel, json, parquet, obo, wordnet, ntriples or turtle. Default: by the file's name."
    )
    delimiter: str | None = setting(None, "The character between cells, or 'tab'. Default: detected.")
    sheet: str | None = setting(None, "The sheet to read, in a workbook with several.")
    dataset_config: str | None = setting(None, "The configuration of a Hub data set that has several.")

    def named_columns(self, roles: Iterable[str]) -> dict[str, str]:
        """The column that a subclass's `<role>_column` names, for each of `roles` that is given."""
        return {role: str(column) for role in roles if (column := getattr(self, f"{role}_column")) is not None}


@dataclass
class LexiconOptions(FileOptions):
    """A column is named by its header or, in a file without one, by its number from 1."""

    word_column: str | None = setting(None, "The column of words, for senses in context.")
    sense_column: str | None = setting(None, "The column of senses.")
    sentence_column: str | None = setting(None, "The column of example sentences.")
    phrase_column: str | None = setting(None, "The column of phrases in which the word occurs.")
    entity_column: str | None = setting(None, "The column of entities or terms, for attributes and glossaries.")
    category_column: str | None = setting(None, "The column that says which kind of fact a row holds.")
    text_column: str | None = setting(None, "The column of facts or definitions.")
    id_column: str | None = setting(None, "The column of the entities' ids, which tell namesakes apart; or none.")
    categories: list[str] | None = setting(None, "Keep only these categories (in a wide table: these columns).")
    fill_down: bool | None = setting(None, "A row without a word or entity belongs to the one above.")

"""Task files as their makers publish them, told apart by their content. Each reader gives `Records`."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...knowledge.hub_data import Fetched, fetch
from ...knowledge.readers import format_by_name, format_of, is_path, read_file
from ...knowledge.readers.files import read_text
from ...knowledge.readers.frames import read_frame
from ...knowledge.readers.json_records import JsonValues, json_values
from ...knowledge.table import Table
from ..options import TaskOptions
from ..records import Records
from .bioasq import is_bioasq, read_bioasq
from .conll import is_conll, read_conll
from .pubmedqa import is_answer_key, is_pubmedqa, read_answer_key, read_pubmedqa
from .squad import is_squad, read_squad
from .stsb import is_stsb, read_stsb
from .tables import json_records, table_records

_JSON_FORMATS = ((is_pubmedqa, read_pubmedqa), (is_bioasq, read_bioasq), (is_squad, read_squad))
_LINE_FORMATS = ((is_stsb, read_stsb), (is_conll, read_conll))


def sources_in(given: Any, config: str | None, split: str) -> Fetched:
    """Several files are a list of paths. Any other list is one table."""
    is_several = isinstance(given, list | tuple) and given and all(map(is_path, given))
    fetched = fetch(given if is_several else [given], config, split)
    return replace(fetched, sources=[Path(each).expanduser() if is_path(each) else each for each in fetched.sources])


def read_records(source: Any, options: TaskOptions, headers: Container[str], known: Sequence[Records]) -> Records:
    """`headers` tell a header from a first row. A file of only ids and labels takes its questions from `known`."""
    if not isinstance(source, Path):
        return table_records(read_frame(source), options, headers)
    if records := published_lines(source, options):
        return records
    if format_of(source, options) == "json":
        values = json_values(source, options)
        return published_json(source, values, options, known) or json_records(source, values, options, headers)
    if not isinstance(table := read_file(source, options), Table):
        raise InputError(f"{source.name}: expected a table with a row per example")
    return table_records(table, options, headers, known)


def published_lines(path: Path, options: TaskOptions) -> Records | None:
    """None for a file that is in none of these formats. So for `published_json`."""
    if path.is_file() and not options.file_format and format_by_name(path) in (None, "csv", "tsv"):
        lines = read_text(path, options.encoding).replace("\r\n", "\n").replace("\r", "\n").split("\n")
        return next((read(path.name, lines) for matches, read in _LINE_FORMATS if matches(lines)), None)
    return None


def published_json(path: Path, values: JsonValues, options: TaskOptions, known: Sequence[Records]) -> Records | None:
    if is_answer_key(values):
        return read_answer_key(path, values, known, options)
    return next((read(path.name, values) for matches, read in _JSON_FORMATS if matches(values)), None)

"""Task files as their makers publish them, told apart by their content."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...knowledge.options import FileOptions
from ...knowledge.readers import format_of, is_path, read_file
from ...knowledge.readers.frames import read_frame
from ...knowledge.readers.json_records import json_table, json_values
from ...knowledge.table import Table
from ..questions import Questions
from .bioasq import is_bioasq, read_bioasq
from .medqa import is_medqa, read_medqa
from .pubmedqa import is_answer_key, is_pubmedqa, read_answer_key, read_pubmedqa
from .tables import read_table

_PUBLISHED = ((is_pubmedqa, read_pubmedqa), (is_bioasq, read_bioasq), (is_medqa, read_medqa))


def read_questions(sources: Any, options: FileOptions, known: Iterable[Any] = ()) -> Questions:
    """Read one or more files, or a table in memory. A file of ids and labels takes its questions from `known`."""
    if not (isinstance(sources, list | tuple) and sources and all(map(is_path, sources))):
        sources = [sources]
    names = [Path(source).name if is_path(source) else type(source).__name__ for source in sources]
    questions = Questions(", ".join(names))
    for source in sources:
        if is_path(source):
            _read_file(Path(source).expanduser(), options, known, questions)
        else:
            read_table(read_frame(source), questions)
    questions.drop("empty question", [row for row in questions.rows if not row.text])
    if not questions.rows:
        raise InputError(f"{questions.name}: no usable questions ({questions.skips or 'no rows'})")
    return questions


def _read_file(path: Path, options: FileOptions, known: Iterable[Any], questions: Questions) -> None:
    if format_of(path, options) == "json":
        values = json_values(path, options)
        if is_answer_key(values):
            return read_answer_key(path, values, known, options, questions)
        for matches, read in _PUBLISHED:
            if matches(values):
                return read(path.name, values, questions)
        return read_table(json_table(path, values), questions)
    if not isinstance(table := read_file(path, options), Table):
        raise InputError(f"{path.name}: expected a table with a row per question")
    return read_table(table, questions)

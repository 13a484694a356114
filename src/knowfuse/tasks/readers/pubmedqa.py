"""PubMedQA: `ori_pqal.json` holds every question by its PMID, and `test_ground_truth.json` names those for testing."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...knowledge.options import FileOptions
from ...knowledge.readers.files import DECOMPRESSORS
from ...knowledge.readers.json_records import JsonValues, json_values
from ..questions import Question, Questions
from .fields import text_of

QUESTIONS_FILE = "ori_pqal.json"
ANSWER_KEY_FILE = "test_ground_truth.json"


def is_pubmedqa(values: JsonValues) -> bool:
    return any(isinstance(record, dict) and "QUESTION" in record for record in _by_id(values).values())


def read_pubmedqa(name: str, values: JsonValues, questions: Questions) -> None:
    for pmid, record in _by_id(values).items():
        if not isinstance(record, dict):
            raise InputError(f"{name}, PMID {pmid}: expected one object with QUESTION and CONTEXTS")
        # LONG_ANSWER is the abstract's conclusion, which gives the label away.
        question, context, label = (text_of(record.get(key)) for key in ("QUESTION", "CONTEXTS", "final_decision"))
        questions.rows.append(Question(f"{name}, PMID {pmid}", question, context, label=label, id=pmid))


def is_answer_key(values: JsonValues) -> bool:
    by_id = _by_id(values)
    return bool(by_id) and all(pmid.isdigit() and isinstance(label, str) for pmid, label in by_id.items())


def read_answer_key(
    path: Path, values: JsonValues, known: Iterable[Question], options: FileOptions, questions: Questions
) -> None:
    pool = Questions("", list(known))
    if file := beside(path, QUESTIONS_FILE):
        read_pubmedqa(file.name, json_values(file, options), pool)
    by_id = {row.id: row for row in reversed(pool.rows)}
    for pmid, label in _by_id(values).items():
        if pmid not in by_id:
            raise InputError(f"{path.name}: holds only labels, and no {QUESTIONS_FILE} beside it has PMID {pmid}")
        questions.rows.append(replace(by_id[pmid], place=f"{path.name}, PMID {pmid}", label=text_of(label)))


def answer_key_ids(path: Path, options: FileOptions) -> set[str]:
    return set(_by_id(json_values(path, options)))


def beside(path: Path, name: str) -> Path | None:
    """The file called `name` in the same folder, compressed or not."""
    files = (path.with_name(name + suffix) for suffix in ("", *DECOMPRESSORS))
    return next((file for file in files if file.is_file()), None)


def _by_id(values: JsonValues) -> dict[str, Any]:
    return values[0][1] if len(values) == 1 and isinstance(values[0][1], dict) else {}

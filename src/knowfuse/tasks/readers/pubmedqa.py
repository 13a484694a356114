"""PubMedQA: `ori_pqal.json` holds every question by its PMID, and `test_ground_truth.json` names those for testing."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...knowledge.options import FileOptions
from ...knowledge.readers.files import DECOMPRESSORS
from ...knowledge.readers.json_records import JsonValues, json_values
from ..records import Records

QUESTIONS_FILE = "ori_pqal.json"
ANSWER_KEY_FILE = "test_ground_truth.json"
# LONG_ANSWER is the abstract's conclusion, which gives the label away.
_KEYS = {"question": "QUESTION", "context": "CONTEXTS", "label": "final_decision"}


def is_pubmedqa(values: JsonValues) -> bool:
    return any(isinstance(question, dict) and "QUESTION" in question for question in _by_id(values).values())


def read_pubmedqa(name: str, values: JsonValues) -> Records:
    records = Records(name)
    for pmid, question in _by_id(values).items():
        if not isinstance(question, dict):
            raise InputError(f"{name}, PMID {pmid}: expected one object with QUESTION and CONTEXTS")
        records.rows.append((f"PMID {pmid}", {"id": pmid, **{role: question.get(key) for role, key in _KEYS.items()}}))
    return records


def is_answer_key(values: JsonValues) -> bool:
    by_id = _by_id(values)
    return bool(by_id) and all(pmid.isdigit() and isinstance(label, str) for pmid, label in by_id.items())


def read_answer_key(path: Path, values: JsonValues, known: Sequence[Records], options: FileOptions) -> Records:
    if file := beside(path, QUESTIONS_FILE):
        known = [read_pubmedqa(file.name, json_values(file, options)), *known]
    by_id = {row["id"]: row for each in known for _, row in each.rows if isinstance(row.get("id"), str)}
    records = Records(path.name)
    for pmid, label in _by_id(values).items():
        if pmid not in by_id:
            raise InputError(f"{path.name}: holds only labels, and no {QUESTIONS_FILE} beside it has PMID {pmid}")
        records.rows.append((f"PMID {pmid}", {**by_id[pmid], "label": label}))
    return records


def answer_key_ids(path: Path, options: FileOptions) -> set[str]:
    return set(_by_id(json_values(path, options)))


def beside(path: Path, name: str) -> Path | None:
    """The file called `name` in the same folder, compressed or not."""
    files = (path.with_name(name + suffix) for suffix in ("", *DECOMPRESSORS))
    return next((file for file in files if file.is_file()), None)


def _by_id(values: JsonValues) -> dict[str, Any]:
    return values[0][1] if len(values) == 1 and isinstance(values[0][1], dict) else {}

"""What a checkpoint's folder says about itself."""

from __future__ import annotations

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..training.formats import check_format
from ..training.output import MODULES_FILE, REPORT_FILE, RESULTS_FILE

CARD_FILE, CONFIG_FILE = "README.md", "config.json"
# On the card of a checkpoint that has that library's files.
SENTENCE_TAG = "sentence-transformers"
_HEADS = ("SequenceClassification", "TokenClassification", "QuestionAnswering", "MultipleChoice", "MaskedLM")


class Saved:
    """`report` and `results` are those of an infusion and of a fine-tuning, and empty where it has none."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        if not (self.folder / CONFIG_FILE).is_file():
            raise InputError(f"{folder}: not a folder with a finished model: it has no {CONFIG_FILE}")
        self.config = read_json(self.folder / CONFIG_FILE)
        check_format(str(folder), "checkpoint", self.config.get("knowfuse_format_version"))
        self.report, self.results = self._own_report(REPORT_FILE), self._own_report(RESULTS_FILE)

    def _own_report(self, name: str) -> dict[str, Any]:
        """The stock `Trainer` writes an eval_results.json too."""
        report = read_report(self.folder / name) if (self.folder / name).exists() else {}
        return report if "format_version" in report else {}

    @property
    def infusions(self) -> list[dict[str, Any]]:
        """All that went into these weights, the earliest first."""
        return self.config.get("knowfuse_infusions", [])

    @property
    def has_umls(self) -> bool:
        return any(infusion["has_umls"] for infusion in self.infusions)

    @property
    def has_sentence_modules(self) -> bool:
        return (self.folder / MODULES_FILE).is_file()

    @property
    def task(self) -> dict[str, Any]:
        return self.config.get("knowfuse_task", {})

    @property
    def architecture(self) -> str:
        return (self.config.get("architectures") or [""])[0]

    @cached_property
    def auto_class(self) -> str:
        """The one that loads all of its weights."""
        return next((f"AutoModelFor{head}" for head in _HEADS if self.architecture.endswith(head)), "AutoModel")


def read_report(path: Path, kind: str | None = None) -> dict[str, Any]:
    report = read_json(path)
    check_format(str(path), kind or path.name, report.get("format_version"))
    return report


def read_json(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {error}") from error
    if not isinstance(value, dict):
        raise InputError(f"{path}: expected a JSON object")
    return value

from __future__ import annotations

from dataclasses import dataclass

from ..knowledge.limits import MOST_TERM_CANDIDATES
from ..knowledge.options import FileOptions
from ..settings import Checked, setting


@dataclass
class TaskOptions(Checked, FileOptions):
    """For a task's files. A column is named by its header or, in a file without one, by its number from 1."""

    task: str | None = setting(
        None,
        "classification, similarity, multiple_choice, extractive_qa, entities, triples or normalization. "
        "Default: by the data.",
    )
    text_column: str | None = setting(None, "The column of texts or questions.")
    pair_column: str | None = setting(None, "The column of second texts or contexts; none, to use no such column.")
    label_column: str | None = setting(None, "The column of labels, scores, answers, entities, triples or terms.")
    missing_labels: list[str] | None = setting(None, "Values that stand for no label, beside NaN and the like.")
    real_labels: list[str] | None = setting(None, "Values such as -1 or None that are labels like any other.")
    terms_file: str | None = setting(None, "For normalization: all standard terms. Default: those seen in training.")
    num_candidates: int = setting(20, "For normalization: the terms per text that the model chooses among.")
    max_empty_windows: int = setting(4, "For extractive_qa: windows without the answer that a question trains on.")

    def __post_init__(self) -> None:
        self.require(
            0 < self.num_candidates <= MOST_TERM_CANDIDATES, "num_candidates", f"from 1 to {MOST_TERM_CANDIDATES:,}"
        )
        self.require(self.max_empty_windows >= 0, "max_empty_windows", "at least 0")

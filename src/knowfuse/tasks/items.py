"""The rows of a task, read and checked."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..knowledge.skips import Skips


@dataclass(frozen=True)
class Item:
    """`pair` is a second text or a question's context. `label` has its task's form, and is None if there is none.

    A row with a `flaw` cannot be trained on. In a set that is scored it counts all the same.
    """

    place: str
    text: str
    pair: str = ""
    options: tuple[str, ...] = ()
    label: Any = None
    id: str = ""
    flaw: str = ""

    @property
    def content(self) -> tuple[str, ...]:
        """The same for two rows that ask the same, whatever their labels."""
        return tuple(" ".join(part.casefold().split()) for part in (self.text, self.pair, *sorted(self.options)))

    @property
    def where(self) -> dict[str, str]:
        """What ties a prediction to its row."""
        return {"row": self.place, **({"id": self.id} if self.id else {})}

    @property
    def identities(self) -> set[tuple[str, ...]]:
        """Two rows that share one of these are one question, though a later edition gives it another context."""
        return {self.content, *([("", self.id, self.text.casefold())] if self.id else [])}


@dataclass
class Split:
    """`columns` names the column that each role was read from. A test set with `hidden_labels` is not scored."""

    name: str
    rows: list[Item] = field(default_factory=list)
    skips: Skips = field(default_factory=Skips)
    columns: dict[str, str] = field(default_factory=dict)
    ignored_columns: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    datasets: list[dict[str, Any]] = field(default_factory=list)
    hidden_labels: bool = False

    def drop(self, reason_for: Callable[[Item], str | None]) -> list[Item]:
        """Take out, count and return the rows that there is a reason for."""
        kept, dropped = list[Item](), list[Item]()
        for row in self.rows:
            if reason := reason_for(row):
                self.skips.add(reason, row.place)
            (dropped if reason else kept).append(row)
        self.rows = kept
        return dropped

    def summary(self) -> dict[str, Any]:
        return {
            "name": self.name,
            **self.skips.summary(used=len(self.rows)),
            "columns": self.columns,
            "ignored_columns": self.ignored_columns,
            "datasets": self.datasets,
            "hidden_labels": self.hidden_labels,
        }

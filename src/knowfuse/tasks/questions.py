"""The rows of a task, and an account of those that were skipped."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..knowledge.skips import Skips

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Question:
    """`label` is a class or, with `options`, the right one's number from 1. It is empty if the file gives none."""

    place: str
    text: str
    context: str = ""
    options: tuple[str, ...] = ()
    label: str = ""
    id: str = ""

    @property
    def content(self) -> tuple[str, ...]:
        """The same for two rows that ask the same, whatever their answers."""
        return tuple(part.casefold() for part in (self.text, self.context, *sorted(self.options)))

    @property
    def identities(self) -> set[tuple[str, ...]]:
        """Two rows that share one of these are one question, though a later edition gives it another context."""
        return {self.content, *([("", self.id, self.text.casefold())] if self.id else [])}

    def as_input(self) -> dict[str, Any]:
        return {"question": self.text, "context": self.context, "options": list(self.options)}


@dataclass
class Questions:
    name: str
    rows: list[Question] = field(default_factory=list)
    skips: Skips = field(default_factory=Skips)
    ignored_columns: list[str] = field(default_factory=list)

    def drop(self, reason: str, rows: Iterable[Question]) -> None:
        dropped = set(rows)
        for row in self.rows:
            if row in dropped:
                self.skips.add(reason, row.place)
        self.rows = [row for row in self.rows if row not in dropped]

    def report_skips(self) -> Questions:
        if self.skips.counts:
            logger.warning(f"{self.name}: skipped {self.skips}")
        return self

    def summary(self) -> dict[str, Any]:
        return {"name": self.name, **self.skips.summary(used=len(self.rows)), "ignored_columns": self.ignored_columns}

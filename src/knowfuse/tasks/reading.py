"""From a task's files to its items."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..knowledge.headed import squeezed
from ..knowledge.headers import is_identifier
from .columns import HEADERS, LABEL_NAMES, TEXT_NAMES, Columns, find_columns
from .items import Item, Split
from .kinds import TASKS, kind_named
from .missing import label_text, may_be_missing, missing_labels
from .options import TaskOptions
from .readers import read_records, sources_in
from .readers.tables import ROLES
from .records import Records, text_of
from .stored_columns import found_by_number, storable
from .task import Task

_LABEL = ("label", "labels", "goldlabel", "标签")
_OF_KINDS = tuple(name for kind in TASKS.values() for name in kind.label_headers)
_VAGUE = tuple(name for kind in TASKS.values() for name in kind.vague_headers)


class SplitReader:
    """Reads the files of one task. The first settles its kind and its columns, unless a tuned model's `task` has."""

    def __init__(self, options: TaskOptions, task: Task | None = None) -> None:
        self.options = options
        self.kind = type(task) if task else kind_named(options.task) if options.task else None
        self.columns: Mapping[str, str] = task.columns if task else {}
        self.trained_labels = set(map(label_text, task.labels)) if task else set()
        self.records: list[Records] = []

    @property
    def headers(self) -> set[str]:
        """The squeezed names that tell a header from a first row."""
        own = (squeezed(name) for name in self.columns.values() if not name.isdecimal())
        return {*HEADERS, *_LABEL, *_OF_KINDS, *_VAGUE, *own}

    @property
    def _safe_names(self) -> set[str]:
        """The squeezed names that are known, or that the user typed."""
        typed = (squeezed(name) for name in self.options.named_columns(ROLES).values() if not name.isdecimal())
        return {*TEXT_NAMES, *LABEL_NAMES, *_LABEL, *_OF_KINDS, *_VAGUE, *typed}

    def read(self, given: Any, role: str = "train") -> Split:
        """Files, a Hub data set or a table in memory, as the split "train", "validation" or "test".

        Every labelled row of the last two is kept. If no row of the test set has a label, all of its rows are.
        """
        fetched = sources_in(given, self.options.dataset_config, role)
        split = Split("", files=[each for each in fetched.sources if isinstance(each, Path)], datasets=fetched.datasets)
        files = [self._open(source, split, may_lack_labels=role == "test") for source in fetched.sources]
        split.name = ", ".join(records.name for records, _ in files)
        missing = self._missing_labels(split.name, files)
        for records, columns in files:
            split.rows += self._items(self._without(missing, records, columns), columns)
        split.hidden_labels = role == "test" and all(row.label is None for row in split.rows)
        split.drop(lambda row: _why_left_out(row, split.hidden_labels, is_scored=role != "train"))
        return split

    def item(self, place: str, row: Mapping[str, Any], columns: Columns) -> Item:
        assert self.kind, "the first file settles it"
        row = _without_unnamed(row)
        item = self.kind.read(place, row, columns)
        flaw = item.flaw if text_of(item.text) else "empty text"
        return replace(item, id=text_of(row.get(columns.id or "")), flaw=flaw)

    def _open(self, source: Any, split: Split, may_lack_labels: bool) -> tuple[Records, Columns]:
        records = read_records(source, self.options, self.headers, self.records)
        for place, reason in records.others.items():
            records.skips.add(reason, f"{records.name}, {place}")
        split.skips.extend(records.skips)
        records.rows = [(place, _without_unnamed(row)) for place, row in records.rows if place not in records.others]
        self.records.append(records)
        if not records.rows:
            raise InputError(f"{records.name}: no usable rows ({str(records.skips) or 'it has only a header'})")
        columns = self.columns_of(records, labelled=not (may_lack_labels and self._lacks_labels(records)))
        if not self.kind:
            # "NaN" among scores must not make classes of them.
            labels = set(map(label_text, records.values(columns.label)))
            sure = self._without({each for each in labels if may_be_missing(each, self.options)}, records, columns)
            self.kind = next(kind for kind in TASKS.values() if kind.fits(sure, columns))
        self.columns = self.columns or columns.roles
        split.columns = split.columns or storable(columns.roles, records, self._safe_names)
        split.ignored_columns += [name for name in columns.unused(records.header) if name not in split.ignored_columns]
        return records, columns

    def _lacks_labels(self, records: Records) -> bool:
        """Whether it has only columns that training has too, and not that of the labels."""
        if not records.has_header or self.columns.get("label") in records.header:
            return False
        columns = self.columns_of(records, labelled=False)
        unused = {name for name in columns.unused(records.header) if not is_identifier(name)}
        return not columns.label and unused <= set(self.records[0].header)

    def _missing_labels(self, name: str, files: list[tuple[Records, Columns]]) -> set[str]:
        cells = (cell for records, columns in files for cell in records.values(columns.label))
        counts = Counter(filter(None, map(label_text, cells)))
        if not (self.kind and self.kind.shares_labels):
            return {label for label in counts if may_be_missing(label, self.options)}
        missing = missing_labels(name, counts, self.trained_labels, self.options)
        self.trained_labels = self.trained_labels or set(counts) - missing
        return missing

    def _without(self, missing: set[str], records: Records, columns: Columns) -> Records:
        def is_missing(row: Mapping[str, Any]) -> bool:
            label = label_text(row.get(columns.label or ""))
            return label in missing and not (self.kind and self.kind.offers(label, row, columns))

        blank = {columns.label or "": None}
        rows = [(place, {**row, **blank} if is_missing(row) else row) for place, row in records.rows]
        return replace(records, rows=rows)

    def _items(self, records: Records, columns: Columns) -> list[Item]:
        assert self.kind, "the first file settles it"
        rows = self.kind.tidied(records, columns)
        return [self.item(f"{records.name}, {place}", row, columns) for place, row in rows]

    def columns_of(self, records: Records, labelled: bool) -> Columns:
        header, named = records.header, self.options.named_columns(ROLES if labelled else ROLES[:2])
        # Without a header, numbers name the same columns only if none of training's is gone.
        is_alike = records.has_header or set(self.columns.values()) <= set(header)
        as_before = {role: name for role, name in self.columns.items() if name in header and is_alike}
        as_before = found_by_number(self.columns, records, self.trained_labels) | as_before
        if self.columns and "pair" not in self.columns:
            as_before["pair"] = "none"
        own = (*self.kind.label_headers, *self.kind.vague_headers) if self.kind and self.options.task else ()
        columns = find_columns(records, {**as_before, **named}, (*_LABEL, *own, *_OF_KINDS), _VAGUE, labelled)
        if "pair" in self.columns and not columns.pair:
            raise InputError(
                f"{records.name}: has no second text, which training has in {self.columns['pair']!r}; "
                "name its column with --pair_column"
            )
        return columns


def _without_unnamed(row: Mapping[str, Any]) -> Mapping[str, Any]:
    """pandas writes its row numbers under no name, and that is also where a role with no column is looked for."""
    return {**row, "": None} if "" in row else row


def _why_left_out(row: Item, hidden_labels: bool, is_scored: bool) -> str | None:
    if row.label is None:
        return None if hidden_labels else row.flaw or "no label"
    return None if is_scored else row.flaw or None

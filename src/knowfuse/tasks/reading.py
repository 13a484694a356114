"""From a task's files to its items."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..knowledge.headed import squeezed
from .columns import HEADERS, Columns, find_columns
from .items import Split, UnusableItem
from .kinds import TASKS, kind_named
from .options import TaskOptions
from .readers import read_records, sources_in
from .readers.tables import ROLES
from .records import Records, text_of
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
        self.records: list[Records] = []

    def read(self, given: Any, labelled: bool = True, hub_split: str = "test") -> Split:
        """Files, a Hub data set or a table in memory. Unless `labelled`, labels are neither needed nor read."""
        headers = {
            *HEADERS,
            *_LABEL,
            *_OF_KINDS,
            *_VAGUE,
            *(squeezed(name) for name in self.columns.values() if not name.isdecimal()),
        }
        only_texts = not labelled and "pair" not in self.columns
        fetched, names = sources_in(given, self.options.dataset_config, hub_split), []
        split = Split("", files=[each for each in fetched.sources if isinstance(each, Path)], datasets=fetched.datasets)
        for source in fetched.sources:
            records = read_records(source, self.options, headers, self.records, only_texts)
            self.records.append(records)
            self.add(records, split, labelled)
            names.append(records.name)
        split.name = ", ".join(names)
        return split

    def add(self, records: Records, split: Split, labelled: bool) -> None:
        split.skips.extend(records.skips)
        if not records.rows:
            raise InputError(f"{records.name}: no usable rows ({str(records.skips) or 'it has only a header'})")
        columns = self._columns_of(records, labelled)
        self.kind = self.kind or next(kind for kind in TASKS.values() if kind.fits(records, columns))
        self.columns = self.columns or columns.roles
        split.columns = split.columns or columns.roles
        split.ignored_columns += [name for name in columns.unused(records.header) if name not in split.ignored_columns]
        for row_place, row in self.kind.tidied(records, columns) if labelled else records.rows:
            place = f"{records.name}, {row_place}"
            try:
                item = self.kind.read(place, row, columns if labelled else replace(columns, label=None))
                if not text_of(item.text):
                    raise UnusableItem("empty text")
                if labelled and item.label is None:
                    raise UnusableItem("no label")
                split.rows.append(replace(item, id=text_of(row.get(columns.id or ""))))
            except UnusableItem as reason:
                split.skips.add(str(reason), place)

    def _columns_of(self, records: Records, labelled: bool) -> Columns:
        header, named = records.header, self.options.named_columns(ROLES if labelled else ROLES[:2])
        # Without a header, numbers name the same columns only if none of training's is gone.
        is_alike = records.has_header or set(self.columns.values()) <= set(header)
        as_before = {role: name for role, name in self.columns.items() if name in header and is_alike}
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

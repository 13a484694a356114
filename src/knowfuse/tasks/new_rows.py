"""Rows for a tuned model to label. Each stays, with its columns, whether the model can take it or not."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..knowledge.first_rows import is_like_a_name
from ..knowledge.headed import squeezed
from ..knowledge.input_rows import InputRow, InputTable, lenient_json, read_inputs
from ..knowledge.readers import format_of
from .columns import HEADERS
from .items import Item
from .options import TaskOptions
from .readers import published_json, published_lines, sources_in
from .reading import SplitReader
from .records import Records
from .stored_columns import withheld_number
from .task import Task

if TYPE_CHECKING:
    from .inputs import Encoder


def read_new_rows(
    given: Any, options: TaskOptions, task: Task, encoder: Encoder
) -> Iterator[tuple[InputRow, Item | None]]:
    reader = SplitReader(options, task)
    for source in sources_in(given, options.dataset_config, "test").sources:
        table = _published(source, options) or _table(source, options, task, reader.headers)
        records = Records(table.name, [(row.place, row.cells) for row in table.rows], has_header=table.has_header)
        columns = replace(reader.columns_of(records, labelled=False), label=None)
        for row in table.rows:
            if row.error:
                yield row, None
                continue
            try:
                item = reader.item(row.place, row.cells, columns)
                if item.flaw:
                    raise InputError(item.flaw)
                task.check(item, encoder)
            except InputError as error:
                yield replace(row, error=str(error).removeprefix(f"{row.place}: ")), None
            else:
                yield row, item


def _published(source: Any, options: TaskOptions) -> InputTable | None:
    if not isinstance(source, Path):
        return None
    records = published_lines(source, options)
    if not records and format_of(source, options) == "json":
        records = published_json(source, lenient_json(source, options), options, known=())
    if not records:
        return None
    rows = [InputRow(f"{records.name}, {at}", dict(row), records.others.get(at, "")) for at, row in records.rows]
    return InputTable(records.name, rows)


def _table(source: Any, options: TaskOptions, task: Task, headers: set[str]) -> InputTable:
    named = {**task.columns, **options.named_columns(("text", "pair"))}
    by_name = {squeezed(named[role]) for role in ("text", "pair") if not named.get(role, "1").isdecimal()}
    # A class may be called "question".
    headers = headers - set(map(squeezed, task.labels))
    text_headers = HEADERS & headers
    is_withheld = withheld_number(named["text"]) is not None
    if is_withheld:
        by_name |= {squeezed(named.get("label", ""))} & headers

    def is_header(cells: list[str]) -> bool:
        is_known = sum(cell in headers for cell in cells) >= min(2, len(cells))
        return is_known or cells[0] in text_headers or bool((by_name - {"none"}) & set(cells))

    table = read_inputs(source, options, is_header, only_texts="pair" not in task.columns)
    if table.has_header or named["text"].isdecimal():
        return table
    if is_withheld and not all(is_like_a_name(str(cell)) for cell in table.rows[0].cells.values()):
        return table
    doubt = "its first row may be a header or a row" if is_withheld else f"has no column {named['text']!r}"
    raise InputError(
        f"{table.name}: {doubt}; give --text_column with the name of its texts' column "
        "or, if it has no header, with its number"
    )

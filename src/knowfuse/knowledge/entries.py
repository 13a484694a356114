"""From the rows of a table to records."""

from __future__ import annotations

from collections.abc import Iterator

from ..errors import InputError
from .layout import Layout, find_layout
from .options import LexiconOptions
from .records import GLOSSARY_CATEGORY, Attribute, Entry, Reading, Record, Sense
from .table import Row, Table


def read_table(table: Table, options: LexiconOptions) -> Reading:
    layout = find_layout(table, options)
    return Reading(_entries(table.name, layout), {**table.details, **layout.describe()})


def _entries(name: str, layout: Layout) -> Iterator[Entry]:
    for row in layout.rows:
        if row.width > len(layout.header):
            raise InputError(
                f"{name}, {row.place}: {row.width} cells where the table has {len(layout.header)} columns; "
                'put "quotes" around a cell that contains the separator, or name another with --delimiter'
            )
        if all(row.text(at).strip() == header for at, header in enumerate(layout.header)):
            yield Entry(row.place, problem="repeated header")
        else:
            yield Entry(row.place, _records(row, layout))


def _records(row: Row, layout: Layout) -> list[Record]:
    def text(role: str) -> str:
        return row.text(layout.roles.get(role))

    def each(role: str) -> list[str]:
        return row.items(layout.roles[role]) or [""]

    if "word" in layout.roles:
        return [Sense(text("word"), text("sense"), sentence, text("phrase")) for sentence in each("sentence")]
    if layout.categories:
        filled = {category: at for category, at in layout.categories.items() if row.items(at)}
        return [Attribute(text("entity"), category, row.text(at)) for category, at in filled.items()]
    if "category" in layout.roles:
        return [Attribute(text("entity"), text("category"), text("text"))]
    return [Attribute(text("entity"), GLOSSARY_CATEGORY, definition) for definition in each("text")]

"""From the rows of a table to records."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from ..errors import InputError
from .columns import Layout
from .entity_ids import id_column
from .headers import kind_of
from .layout import find_layout
from .options import LexiconOptions
from .records import GLOSSARY_CATEGORY, Attribute, Entry, Reading, Record, Sense
from .table import Row, Table
from .totals import TOTALS, totals_row


def read_table(table: Table, options: LexiconOptions, is_alone: bool) -> Reading:
    """`is_alone` says that the table is the lexicon's only source."""
    layout = find_layout(table, options)
    headword = layout.roles.get("word", layout.roles.get("entity"))
    if options.fill_down:
        _fill_down(layout)
    elif len(blank := [row for row in layout.rows if not row.items(headword)]) > max(2, len(layout.rows) / 5):
        raise InputError(
            f"{table.name}, {blank[0].place}: {len(blank)} of {len(layout.rows)} rows have no word or entity; "
            "if they belong to the one above, give --fill_down"
        )
    if "entity" in layout.roles and (at := id_column(layout, options.id_column, is_alone, table.name)) is not None:
        layout.roles["id"] = at
        layout.categories = {name: other for name, other in layout.categories.items() if other != at}
        if options.fill_down:
            _fill_ids_down(layout)
    return Reading(_entries(table.name, layout), {**table.details, **layout.describe()})


def _fill_down(layout: Layout) -> None:
    """A row with no word takes the one above, and then also its sense if it has none. So for entity and category."""
    inherited = [layout.roles[role] for role in ("word", "sense", "entity", "category") if role in layout.roles]
    for above, row in pairwise(layout.rows):
        row.cells += [[] for _ in range(len(layout.header) - len(row.cells))]
        for at in inherited:
            if row.items(at):
                break
            row.cells[at] = above.items(at)


def _fill_ids_down(layout: Layout) -> None:
    entity, id = layout.roles["entity"], layout.roles["id"]
    for above, row in pairwise(layout.rows):
        if not row.items(id) and row.items(entity) == above.items(entity):
            row.cells[id] = above.items(id)


def _entries(name: str, layout: Layout) -> Iterator[Entry]:
    yield from (Entry(row.place, problem="above the header") for row in layout.rows_above)
    # A dictionary may well explain the mark itself, once.
    headword = layout.roles["word" if "word" in layout.roles else "entity"]
    counts = Counter(row.text(headword) for row in layout.rows)
    others = {*layout.roles.values(), *layout.categories.values(), *layout.further} - {headword}
    totals = totals_row(layout.rows)
    for row in layout.rows:
        row.check_fits(len(layout.header), name)
        row.check_no_ditto([*others, headword] if counts[row.text(headword)] > 1 else others, name)
        if _repeats(layout.header, row):
            yield Entry(row.place, problem="repeated header")
        elif row is totals:
            yield Entry(row.place, problem=TOTALS)
        else:
            yield Entry(row.place, _records(row, layout))


def _repeats(header: list[str], row: Row) -> bool:
    """In any case, or in the other language."""

    def is_alike(name: str, cell: str) -> bool:
        if name.casefold() == cell.casefold():
            return True
        return name.isascii() != cell.isascii() and kind_of(cell) is not None and kind_of(name) == kind_of(cell)

    return all(is_alike(name, row.text(at).strip()) for at, name in enumerate(header))


def _records(row: Row, layout: Layout) -> list[Record]:
    def text(role: str) -> str:
        return row.text(layout.roles.get(role))

    def each(role: str) -> list[str]:
        return [item for at in (layout.roles[role], *layout.further) for item in row.items(at)] or [""]

    if "word" in layout.roles:
        return [Sense(text("word"), text("sense"), sentence, text("phrase")) for sentence in each("sentence")]
    if layout.categories:
        filled = {category: at for category, at in layout.categories.items() if row.items(at)}
        return [Attribute(text("entity"), category, row.text(at), text("id")) for category, at in filled.items()]
    if "category" in layout.roles:
        return [Attribute(text("entity"), text("category"), text("text"), text("id"))]
    return [Attribute(text("entity"), GLOSSARY_CATEGORY, definition, text("id")) for definition in each("text")]

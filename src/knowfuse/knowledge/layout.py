"""Where a table's header is, or what its columns are if it has none."""

from __future__ import annotations

from dataclasses import replace
from statistics import median

from ..errors import InputError
from .columns import ATTRIBUTE_ROLES, SAMPLE_ROWS, SENSE_ROLES, Columns, Layout
from .first_rows import is_like_a_name, is_sentence, may_be_header
from .headers import canonical, kind_of
from .options import LexiconOptions
from .table import Row, Table

HEADER_SEARCH_ROWS = 10
_HEADWORDS = ("term", "entity", "short_form")


def find_layout(table: Table, options: LexiconOptions) -> Layout:
    """Find the header, below a title if there is one, or else make sense of a table that has none."""
    named = options.named_columns(SENSE_ROLES + ATTRIBUTE_ROLES)
    if named.keys() & set(SENSE_ROLES) and named.keys() & set(ATTRIBUTE_ROLES):
        flags = ", ".join(f"--{role}_column" for role in named)
        raise InputError(f"{flags}: name word, sense, sentence and phrase, or entity, category and text, not both")
    rows = table.rows
    width = int(median(row.width for row in rows) + 0.5)
    asked = {canonical(column) for column in named.values() if not column.isdigit()}

    def count_known(header: list[str]) -> int:
        known = {name: at for at, name in enumerate(header) if kind_of(name) or canonical(name) in asked}
        return sum(not _is_value(name, at, rows[:SAMPLE_ROWS]) for name, at in known.items())

    def is_header(header: list[str]) -> bool:
        # Below the first row, a single known name is more likely an entry that happens to be "name" or "text".
        return count_known(header) > 1 and (bool(asked) or any(kind_of(name) in _HEADWORDS for name in header))

    headers = [as_header(row, width) for row in rows[: 1 if table.has_header else HEADER_SEARCH_ROWS]]
    first_full = next((index for index, header in enumerate(headers) if len(set(header) - {""}) > 1), 0)
    numbered = bool(named) and not asked
    at = next((index for index, header in enumerate(headers) if not numbered and is_header(header)), first_full)
    # Beside a text, a single known name is an entry: "disease, An illness of the body".
    has_text = any(map(is_sentence, headers[at])) or (width == 2 and not all(map(is_like_a_name, headers[at])))
    needed = 2 if has_text or numbered else 1
    if table.has_header or asked or count_known(headers[at]) >= needed or width < 2:
        layout = Columns(table.name, headers[at], rows[at + 1 :], named, options.categories).layout()
        layout.rows_above = [row for row in rows[:at] if row.width >= width]
        return layout

    header = [f"column {number}" for number in range(1, max(width, rows[at].width) + 1)]
    if not named:
        named = {role: str(number) for number, role in enumerate(_guess_roles(table.name, rows[at:], len(header)), 1)}
    return replace(Columns(table.name, header, rows, named, options.categories).layout(), has_header=False)


def _is_value(name: str, position: int, rows: list[Row]) -> bool:
    """A header's name may be data too ("category", "disease"), and then it stands in rows that differ."""
    return len({str(row.cells) for row in rows if row.text(position) == name}) > 1


def as_header(row: Row, width: int) -> list[str]:
    names = [row.text(position).strip() for position in range(len(row.cells))]
    # A header typed by hand may have spaces where the rows have tabs.
    if row.width == 1 and len(typed := names[0].split()) == width and all(map(kind_of, typed)):
        return typed
    return names


def _guess_roles(name: str, rows: list[Row], width: int) -> tuple[str, ...]:
    """The roles of columns in their usual order, if the values bear that out and the first row is like the rest."""
    first, sample = rows[0], rows[:SAMPLE_ROWS]
    second_values = [row.text(1) for row in sample]
    word_in_last = [row.text(0).strip().casefold() in row.text(width - 1).casefold() for row in sample]
    if width == 2:
        lengths = list(map(len, second_values))
        is_short = lengths[0] == min(lengths) or 2 * lengths[0] < median(lengths)
        words = [len(value.split()) for value in second_values]
        stands_out = (is_short and words[0] <= 2) or (words[0] == 1 and median(words) > 2)
        is_named = kind_of(first.text(0)) and not is_sentence(first.text(1))
        if not (stands_out or is_named or may_be_header(sample, width)):
            return ("entity", "text")
    elif width == 3 and second_values.count(first.text(1)) > 1 and sum(word_in_last) < 0.7 * len(sample):
        if 2 * len(set(second_values)) <= len(sample):
            return ATTRIBUTE_ROLES
    elif width in (3, 4) and word_in_last[0] and sum(word_in_last) >= 0.7 * len(sample):
        if width == 4 and 2 * sum(row.text(1) in row.text(3) for row in sample) > len(sample):
            return ("word", "phrase", "sense", "sentence")
        if width == 3 and 2 * len({row.text(0) for row in sample}) < 3 * len(set(second_values)):
            return ("word", "sense", "sentence")
    shown = ", ".join(first.text(position)[:30] for position in range(width))
    raise InputError(
        f"{name}, {first.place}: no known header in ({shown}); name the columns with --entity_column and "
        "--text_column, or --word_column, --sense_column and --sentence_column (by number if there is no header)"
    )

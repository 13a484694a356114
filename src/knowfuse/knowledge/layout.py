"""Which column of a table holds what. The shape of the knowledge follows from that."""

from __future__ import annotations

from dataclasses import dataclass, field
from statistics import median

from ..errors import InputError
from .headers import canonical, is_identifier, kind_of
from .options import LexiconOptions
from .table import Row, Table

HEADER_SEARCH_ROWS = 10
SAMPLE_ROWS = 1000
SENSE_ROLES = ("word", "sense", "sentence", "phrase")
ATTRIBUTE_ROLES = ("entity", "category", "text")


@dataclass
class Layout:
    """`roles` and `categories` map names to column positions. Only wide tables have `categories`."""

    header: list[str]
    rows: list[Row]
    roles: dict[str, int]
    categories: dict[str, int] = field(default_factory=dict)

    def describe(self) -> dict[str, object]:
        used = {*self.roles.values(), *self.categories.values()}
        return {
            "columns": {role: self.header[position] for role, position in self.roles.items()},
            "ignored_columns": [name for position, name in enumerate(self.header) if name and position not in used],
        }


def find_layout(table: Table, options: LexiconOptions) -> Layout:
    """Find the header, below a title if there is one, or else make sense of a table that has none."""
    named = {
        role: str(column)
        for role in SENSE_ROLES + ATTRIBUTE_ROLES
        if (column := getattr(options, f"{role}_column")) is not None
    }
    if named.keys() & set(SENSE_ROLES) and named.keys() & set(ATTRIBUTE_ROLES):
        flags = ", ".join(f"--{role}_column" for role in named)
        raise InputError(f"{flags}: name word, sense, sentence and phrase, or entity, category and text, not both")
    rows = table.rows
    width = int(median(row.width for row in rows) + 0.5)
    asked = {canonical(column) for column in named.values() if not column.isdigit()}

    def count_known(header: list[str]) -> int:
        known = {name: at for at, name in enumerate(header) if kind_of(name) or canonical(name) in asked}
        return sum(not _is_value(name, at, rows[:SAMPLE_ROWS]) for name, at in known.items())

    headers = [as_header(row, width) for row in rows[: 1 if table.has_header else HEADER_SEARCH_ROWS]]
    first_full = next((index for index, header in enumerate(headers) if len(set(header) - {""}) > 1), 0)
    # Further down, one known name is more likely an entry that happens to be "name" or "text".
    at = next((index for index, header in enumerate(headers) if count_known(header) > 1), first_full)
    numbered = bool(named) and not asked
    if table.has_header or asked or count_known(headers[at]) > (1 if numbered else 0) or width < 2:
        return _Columns(table.name, headers[at], rows[at + 1 :], named, options.categories).layout()

    header = [f"column {number}" for number in range(1, max(width, rows[at].width) + 1)]
    if not named:
        named = {role: str(number) for number, role in enumerate(_guess_roles(table.name, rows[at:], len(header)), 1)}
    return _Columns(table.name, header, rows, named, options.categories).layout()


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
        if not (is_short and len(first.text(1).split()) <= 2):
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


@dataclass
class _Columns:
    """Gives roles to the columns under one header: those that flags name first, the rest by their names."""

    source: str
    header: list[str]
    rows: list[Row]
    named: dict[str, str]
    categories: list[str] | None

    def __post_init__(self) -> None:
        self.roles = {role: self._position(role, column) for role, column in self.named.items()}
        self.free = [position for position in range(len(self.header)) if position not in self.roles.values()]

    def layout(self) -> Layout:
        has_examples = self._find("term") is not None and self._find("sentence", "phrase") is not None
        if self.roles.keys() & set(SENSE_ROLES) or (has_examples and not self.roles and not self.categories):
            return self._senses()
        return self._attributes()

    def _senses(self) -> Layout:
        self._require("word", "term", "entity")
        self._require("sense", "definition")
        self._take("sentence", "sentence", "text")
        self._take("phrase", "phrase")
        if "sentence" in self.roles:
            return Layout(self.header, self.rows, self.roles)
        return Layout(self.header, self.rows, {"entity": self.roles["word"], "text": self.roles["sense"]})

    def _attributes(self) -> Layout:
        self._require("entity", "term", "entity")
        entity = self.roles["entity"]
        others = [position for position in self.free if not is_identifier(self.header[position])]
        has_category = "category" in self.roles or self._find("category") is not None
        # A wide table may have a column called "category" too, but it names each entity once.
        entities_repeat = len({row.text(entity) for row in self.rows}) < len(self.rows)
        is_long = has_category and (
            "category" in self.roles
            or self._find("text") is not None
            or (len(others) <= 2 and (entities_repeat or self._find("definition") is None))
        )
        is_glossary = not self.categories and (
            "text" in self.roles
            or (self._find("definition", "text") is not None and kind_of(self.header[entity]) == "term")
        )
        if is_long:
            self._take("category", "category")
        if is_long or is_glossary or not others:
            self._require("text", "text", "definition")
            return Layout(self.header, self.rows, self.roles)
        categories = {self.header[position]: position for position in others}
        if len(categories) < len(others):
            raise InputError(f"{self.source}: two columns have the same header ({self._listed()}); rename one")
        return Layout(self.header, self.rows, self.roles, categories)

    def _position(self, role: str, column: str) -> int:
        names = [canonical(name) for name in self.header]
        if canonical(column) in names:
            return names.index(canonical(column))
        if column.isdecimal() and 1 <= int(column) <= len(names):
            return int(column) - 1
        raise InputError(f"{self.source}: --{role}_column: no column {column!r} among: {self._listed()}")

    def _find(self, *kinds: str) -> int | None:
        return next((at for kind in kinds for at in self.free if kind_of(self.header[at]) == kind), None)

    def _take(self, role: str, *kinds: str) -> None:
        if role in self.roles or (position := self._find(*kinds)) is None:
            return
        if sum(canonical(name) == canonical(self.header[position]) for name in self.header) > 1:
            raise InputError(
                f"{self.source}: two columns are called {self.header[position]!r}; choose one by number "
                f"with --{role}_column"
            )
        self.roles[role] = position
        self.free.remove(position)

    def _require(self, role: str, *kinds: str) -> None:
        self._take(role, *kinds)
        if role not in self.roles:
            what = {"entity": "term or entity", "text": "definition or text"}.get(role, role)
            raise InputError(f"{self.source}: no {what} column among: {self._listed()}; name it with --{role}_column")

    def _listed(self) -> str:
        return ", ".join(name[:30] for name in self.header if name)

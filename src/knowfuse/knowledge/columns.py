"""Which column under a header holds what. The shape of the knowledge follows from that."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ..errors import InputError
from .headers import canonical, is_identifier, kind_of
from .table import Row

SAMPLE_ROWS = 1000
SENSE_ROLES = ("word", "sense", "sentence", "phrase")
ATTRIBUTE_ROLES = ("entity", "category", "text")
_SENSE_NUMBER = re.compile(r"[\W\d]*\d[a-z]?\W*")


@dataclass
class Layout:
    """`roles` and `categories` map names to column positions. Only wide tables have `categories`."""

    header: list[str]
    rows: list[Row]
    roles: dict[str, int]
    categories: dict[str, int] = field(default_factory=dict)
    # More columns of sentences, or of a glossary's definitions.
    further: list[int] = field(default_factory=list)
    has_header: bool = True
    # Too wide for a title, so they may be data.
    rows_above: list[Row] = field(default_factory=list)

    def describe(self) -> dict[str, object]:
        used = {*self.roles.values(), *self.categories.values(), *self.further}
        return {
            "has_header": self.has_header,
            "columns": {role: self.header[position] for role, position in self.roles.items()},
            "ignored_columns": [name for position, name in enumerate(self.header) if name and position not in used],
        }


@dataclass
class Columns:
    """Gives roles to the columns under one header: those that flags name first, the rest by their names."""

    source: str
    header: list[str]
    rows: list[Row]
    named: dict[str, str]
    categories: list[str] | None

    def __post_init__(self) -> None:
        self.roles = {role: position_of(role, column, self.header, self.source) for role, column in self.named.items()}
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
        if "sentence" not in self.roles:
            return Layout(self.header, self.rows, {"entity": self.roles["word"], "text": self.roles["sense"]})
        if self._is_glossary_with_examples():
            categories = {self.header[self.roles[role]]: self.roles[role] for role in ("sense", "sentence")}
            categories |= {self.header[at]: at for at in self._find_all("sentence")}
            return Layout(self.header, self.rows, {"entity": self.roles["word"]}, categories)
        further = [] if "sentence" in self.named else self._find_all("sentence")
        if further and "sense" not in self.named and self._find("definition") is not None:
            raise InputError(f"{self.source}: several sense and sentence columns; give each sense a row of its own")
        return Layout(self.header, self.rows, self.roles, further=further)

    def _is_glossary_with_examples(self) -> bool:
        """Where no term has two definitions, an example is one more fact about it, and no context to choose by."""
        word, sense = self.roles["word"], self.roles["sense"]
        if self.named or canonical(self.header[word]) not in ("term", "terms", "术语", "術語", "名词"):
            return False
        return len({row.text(word) for row in self.rows}) == len(
            {(row.text(word), row.text(sense)) for row in self.rows}
        )

    def _attributes(self) -> Layout:
        leftmost = [kind for at in self.free if (kind := kind_of(self.header[at])) in ("term", "entity")][:1]
        self._require("entity", *map(str, leftmost), "short_form")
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
            or (self._find("definition", "text") is not None and kind_of(self.header[entity]) in ("term", "short_form"))
        )
        if is_long:
            self._take("category", "category")
        if is_long or is_glossary or not others:
            self._require("text", "text", "definition")
            further = [] if is_long or "text" in self.named else self._find_all("definition")
            return Layout(self.header, self.rows, self.roles, further=further)
        categories = {self.header[position]: position for position in others}
        if len(categories) < len(others):
            raise InputError(f"{self.source}: two columns have the same header ({self._listed()}); rename one")
        return Layout(self.header, self.rows, self.roles, categories)

    def _find(self, *kinds: str) -> int | None:
        return next((at for kind in kinds for at in self._find_all(kind)), None)

    def _find_all(self, kind: str) -> list[int]:
        found = [at for at in self.free if kind_of(self.header[at]) == kind]
        # A column called "sense" often only numbers the senses.
        return [at for at in found if kind != "definition" or not self._holds_numbers(at)]

    def _holds_numbers(self, position: int) -> bool:
        values = [value for row in self.rows[:SAMPLE_ROWS] if (value := row.text(position))]
        return bool(values) and all(_SENSE_NUMBER.fullmatch(value) for value in values)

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
        return _listed(self.header)


def position_of(role: str, column: str, header: list[str], source: str) -> int:
    """The column that `--<role>_column` names."""
    names = [canonical(name) for name in header]
    if canonical(column) in names:
        return names.index(canonical(column))
    if column.isdecimal() and 1 <= int(column) <= len(names):
        return int(column) - 1
    raise InputError(f"{source}: --{role}_column: no column {column!r} among: {_listed(header)}")


def _listed(header: list[str]) -> str:
    return ", ".join(name[:30] for name in header if name)

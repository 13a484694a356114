"""What a lexicon holds, and what a reader hands to it."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

GLOSSARY_CATEGORY = "definition"
# What spreadsheets and databases export for a cell that has no value.
NO_VALUES = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", r"\N"}
CHINESE = re.compile("[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")

# Exports often spell a line break as backslash and n. Before a lower-case letter it is more likely TeX or a path.
_SPELLED_BREAK = re.compile(r"(?:\\r)?\\n(?![a-z])")
_INVISIBLE = re.compile("[\u200b\ufeff]")


class Sense(NamedTuple):
    """`word` means `sense` in `sentence`, where it is part of `phrase`. The last two may be empty."""

    word: str
    sense: str
    sentence: str = ""
    phrase: str = ""


class Attribute(NamedTuple):
    """`text` is a fact of the kind `category` about `entity`.

    `id` is the entity's id, where the source has one. One name with two ids is two entities.
    """

    entity: str
    category: str
    text: str
    id: str = ""


Record = Sense | Attribute


@dataclass
class Entry:
    """One row, term or synset of a source: the records that it gives, or the reason why it gives none."""

    place: str
    records: list[Record] = field(default_factory=list)
    problem: str = ""


@dataclass
class Reading:
    """A source's entries, and how they were read, for `knowfuse inspect` and the report."""

    entries: Iterable[Entry]
    details: dict[str, object] = field(default_factory=dict)


def only_ids(records: Iterable[Record]) -> dict[str, str]:
    """The id of each name that has just one."""
    named = {(record.entity, record.id) for record in records if isinstance(record, Attribute) and record.id}
    counts = Counter(name for name, _ in named)
    return {name: id for name, id in named if counts[name] == 1}


def is_chinese(token: str) -> bool:
    """Whether this is one Chinese character."""
    return bool(CHINESE.fullmatch(token))


def clean(text: str) -> str:
    """One spelling for text that reads the same: composed accents and single spaces."""
    return " ".join(unicodedata.normalize("NFC", _SPELLED_BREAK.sub(" ", _INVISIBLE.sub("", text))).split())


def label_of(text: str) -> str:
    """The same for labels that differ only in case, full-width letters or a final stop."""
    return unicodedata.normalize("NFKC", clean(text)).casefold().rstrip(".:。")

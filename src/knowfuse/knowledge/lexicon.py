"""A dictionary, glossary or table of facts, read and checked."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from ..errors import InputError
from .hub_data import fetch
from .limits import MOST_NAMES, MOST_SENSES
from .options import LexiconOptions
from .readers import is_path, read_source
from .records import NO_VALUES, Attribute, Entry, Record, Sense, clean, label_of, only_ids
from .shuffling import choose, donors
from .skips import Skips

_PLACEHOLDERS = {"tbd", "todo", "n/a", "-", "--", "—", "?", "待补充"}
_MAY_BE_EMPTY = ("sentence", "phrase", "id")


@dataclass(repr=False)
class Lexicon:
    """Senses in context, or attributes of entities. A glossary is attributes with one category.

    Example:
        >>> lexicon = Lexicon.load([{"term": "apnea", "definition": "a pause in breathing"}])
        >>> lexicon.records
        [Attribute(entity='apnea', category='definition', text='a pause in breathing', id='')]
    """

    records: list[Record] = field(default_factory=list)
    used: int = 0
    skips: Skips = field(default_factory=Skips)
    sources: list[dict[str, object]] = field(default_factory=list)
    datasets: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def load(cls, *sources: Any, **options: Any) -> Lexicon:
        """Read files, WordNet folders, Hub ids, data sets, data frames or lists of dicts into one lexicon.

        `options` are the fields of `LexiconOptions`. Raises `InputError` for a source that gives no record.
        """
        settings = LexiconOptions(**options)
        if len(sources) == 1 and _is_list_of_paths(sources[0]):
            sources = tuple(sources[0])
        if not sources:
            raise InputError("no knowledge was given")
        fetched = fetch(sources, settings.dataset_config)
        lexicon, collector = cls(datasets=fetched.datasets), _Collector(settings.categories)
        for source in fetched.sources:
            name, reading = read_source(source, settings, is_alone=len(fetched.sources) == 1)
            lexicon.sources.append({"name": name, **reading.details})
            lexicon._add(name, reading.entries, collector)
        collector.check_categories_were_found()
        lexicon.records = _with_known_ids(list(collector.records))
        if not lexicon.records:
            names = ", ".join(str(source["name"]) for source in lexicon.sources)
            raise InputError(f"{names}: no usable rows ({lexicon.skips})")
        lexicon._check_candidates()
        return lexicon

    def _check_candidates(self) -> None:
        """A question scores all senses of its word, or all names."""
        name, records = self.sources[0]["name"], self.records
        if self.shape == "senses":
            ((word, count),) = Counter(word for word, _ in {record[:2] for record in records}).most_common(1)
            if count > MOST_SENSES:
                raise InputError(f"{name}: {word[:30]!r} has over {MOST_SENSES:,} senses; check --word_column")
        elif len(records) > MOST_NAMES and any(len({each[at] for each in records}) > MOST_NAMES for at in (0, 1)):
            raise InputError(f"{name}: has over {MOST_NAMES:,} names to choose among; take a part of them")

    def _add(self, name: str, entries: Iterable[Entry], collector: _Collector) -> None:
        read_before = self.read
        for entry in entries:
            problems = [collector.add(record, name) for record in entry.records]
            if None in problems:
                self.used += 1
            else:
                self.skips.add(entry.problem or next(filter(None, problems), "no text"), f"{name}, {entry.place}")
        if self.read == read_before:
            raise InputError(f"{name}: there are no rows to read")

    @property
    def read(self) -> int:
        return self.used + self.skips.counts.total()

    @property
    def shape(self) -> str:
        return _shape_of(self.records[0])

    def __len__(self) -> int:
        return len(self.records)

    def __repr__(self) -> str:
        return f"Lexicon({len(self):,} {self.shape}; {self.used:,} of {self.read:,} rows used)"

    def shuffled(self, fraction: float, seed: int) -> Lexicon:
        """A copy in which this share of the attributes, or of the words, is wrong.

        Attributes trade their texts. A word's senses trade their sentences, and then their wording with other words'.
        """
        random, records = Random(seed), self.records
        if self.shape == "attributes":
            sources = donors([None] * len(records), choose(len(records), fraction, random))
            mixed = [Attribute(*each[:2], records[at][2], each[3]) for each, at in zip(records, sources, strict=True)]
            return replace(self, records=list(mixed))
        words = sorted({record[0] for record in records})
        wrong = {words[at] for at in choose(len(words), fraction, random)}
        rows = [at for at in choose(len(records), 1, random) if records[at][0] in wrong]
        senses = list(dict.fromkeys(records[at][:2] for at in rows))
        wording = {sense: other[1] for sense, other in zip(senses, senses[1:] + senses[:1], strict=True)}
        sources = donors([record[0] for record in records], rows)
        reworded = (wording.get(records[at][:2], records[at][1]) for at in sources)
        return replace(
            self, records=[Sense(each[0], new, *each[2:]) for each, new in zip(records, reworded, strict=True)]
        )

    def all_names(self) -> list[str]:
        return [record[0] for record in self.records]

    def digest(self) -> str:
        return hashlib.sha256(repr(self.records).encode()).hexdigest()

    def summary(self) -> dict[str, Any]:
        """The `knowledge` object of a report. `read`, `used` and `skipped` count rows; a row may give many records."""
        summary: dict[str, Any] = {
            **self.skips.summary(self.used),
            "shape": self.shape,
            "records": len(self),
        }
        if self.shape == "senses":
            senses_per_word = Counter(word for word, _ in {record[:2] for record in self.records})
            summary["words"] = len(senses_per_word)
            summary["senses"] = senses_per_word.total()
            summary["words_with_several_senses"] = sum(count > 1 for count in senses_per_word.values())
        else:
            summary["entities"] = len({(record[0], record[3]) for record in self.records})
            summary["categories"] = dict(Counter(record[1] for record in self.records).most_common())
        return {**summary, "sources": self.sources}


class _Collector:
    """Cleans records and keeps each once."""

    def __init__(self, categories: list[str] | None) -> None:
        self.records: dict[Record, None] = {}
        self.wanted = {label_of(category) for category in categories or ()}
        self.spellings: dict[str, str] = {}

    def add(self, record: Record, source: str) -> str | None:
        """Returns why the record was not kept, if it was not."""
        record = type(record)(*("" if text in NO_VALUES else text for text in map(clean, record)))
        for name, value in zip(record._fields, record, strict=True):
            if not value and name not in _MAY_BE_EMPTY:
                return f"empty {name}"
        if isinstance(record, Attribute):
            label = label_of(record.category)
            record = record._replace(category=self.spellings.setdefault(label, record.category))
            if self.wanted and label not in self.wanted:
                return "category not asked for"
            if record.text.casefold() in _PLACEHOLDERS:
                return "placeholder text"
            if record.text.casefold() == record.entity.casefold():
                return "text only repeats the name"
        if record in self.records:
            return "duplicate"
        if type(record) is not type(first := next(iter(self.records), record)):
            raise InputError(
                f"{source}: holds {_shape_of(record)}, but the source before it holds {_shape_of(first)}; "
                "one run takes one shape"
            )
        self.records[record] = None
        return None

    def check_categories_were_found(self) -> None:
        if absent := sorted(self.wanted - self.spellings.keys()):
            found = ", ".join(self.spellings.values()) or "none"
            raise InputError(f"--categories: the knowledge has no category {absent[0]!r} (it has: {found})")


def _with_known_ids(records: list[Record]) -> list[Record]:
    """A fact that comes without an id is about the entity of its name, if only one entity has that name."""
    known = only_ids(records)
    filled = (
        each._replace(id=known[each.entity]) if isinstance(each, Attribute) and each.entity in known else each
        for each in records
    )
    return list(dict.fromkeys(filled)) if known else records


def _shape_of(record: Record) -> str:
    return "senses" if isinstance(record, Sense) else "attributes"


def _is_list_of_paths(source: object) -> bool:
    return isinstance(source, list | tuple) and all(map(is_path, source))

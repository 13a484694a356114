"""A table of Chinese characters and their parts, read and checked."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import Any

from ...errors import InputError
from ..hub_data import fetch
from ..records import is_chinese
from ..shuffling import choose, donors
from ..skips import Skips
from .options import REGIONS, StructureOptions
from .rows import UnusableRow, read_row, table_lines
from .sequences import ARITY, Parts, expand, shorten

DEFAULT_TABLE = "babelstone"
DEFAULT_CREDIT = "IDS.TXT by Andrew West (BabelStone), 2025-06-27"
LENGTH = 7
MISSING_SHOWN = 20
_DEFAULT_FILE = Path(__file__).with_name("babelstone.txt.xz")


@dataclass(repr=False)
class StructureTable:
    """Each character's operators and components. One without parts is its own only part.

    Example:
        >>> StructureTable.load().decompose("称")
        ('⿰', '禾', '尔')
    """

    parts: dict[str, Parts] = field(default_factory=dict)
    skips: Skips = field(default_factory=Skips)
    sources: list[dict[str, object]] = field(default_factory=list)
    region: str = "mainland"
    datasets: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def load(cls, *sources: Any, **options: Any) -> StructureTable:
        """Read files, or mappings from a character to its sequence. The first that has parts for a character wins.

        Without any, or for the name "babelstone", the table that ships with knowfuse is read.
        `options` are the fields of `StructureOptions`. Raises `InputError` for a source that gives no entry.
        """
        settings = StructureOptions(**options)
        if len(sources) == 1 and isinstance(sources[0], list | tuple):
            sources = tuple(sources[0])
        fetched = fetch(sources, settings.dataset_config)
        table, places = cls(region=settings.region, datasets=fetched.datasets), dict[str, tuple[str, str]]()
        for source in fetched.sources or [DEFAULT_TABLE]:
            about, lines = _open(source, settings)
            table.sources.append(about)
            table._add(about["name"], lines, places)
        for character in _closing_cycles(table.parts):
            table.skips.add("a cycle: part of itself", ", ".join(places[character]))
            del table.parts[character]
        if not table.parts:
            raise InputError(f"{table.sources[0]['name']}: no usable rows ({table.skips})")
        return table

    def _add(self, name: str, lines: Iterable[tuple[str, str]], places: dict[str, tuple[str, str]]) -> None:
        skips, has_entries = Skips(), False
        for place, line in lines:
            try:
                character, parts = read_row(line, REGIONS[self.region])
            except UnusableRow as reason:
                skips.add(str(reason), f"{name}, {place}")
                continue
            has_entries, earlier = True, self.parts.get(character)
            if earlier == (character,) and len(parts) > 1:
                skips.add("a later row has its parts", ", ".join(places[character]))
            elif earlier:
                skips.add("repeated character", f"{name}, {place}")
                continue
            self.parts[character], places[character] = parts, (name, place)
        if not has_entries:
            found = f" ({skips})" if skips.counts else ""
            raise InputError(f"{name}: no usable rows{found}; a row is a character and its parts, such as: 称 ⿰禾尔")
        self.skips.extend(skips)

    def decompose(self, character: str, length: int = LENGTH, keep: Container[str] | None = None) -> Parts:
        """At most `length` parts, which still form a whole tree.

        With `keep`, other components are replaced by their own parts as far as those fit: `keep=()` expands all.
        """
        parts = shorten(self.parts.get(character, (character,)), length)
        return parts if keep is None else expand(parts, self.parts, keep, length)

    def exposures(self, counts: Mapping[str, int], operators: bool = True) -> dict[str, int]:
        """For each character, how often its parts occur in a text that has characters this often."""
        part_counts: Counter[str] = Counter()
        for character, count in counts.items():
            for part in self.decompose(character):
                part_counts[part] += count if operators or part not in ARITY else 0
        return {character: sum(part_counts[part] for part in self.decompose(character)) for character in counts}

    def all_names(self) -> list[str]:
        return list(self.parts)

    def coverage(self, counts: Mapping[str, int]) -> dict[str, Any]:
        """How many of a text's Chinese characters have an entry, as kinds and as a share of their occurrences."""
        chinese = Counter({character: count for character, count in counts.items() if is_chinese(character)})
        missing = [character for character, _ in chinese.most_common() if character not in self]
        return {
            "characters": len(chinese),
            "in_table": len(chinese) - len(missing),
            "share_of_text": 1 - sum(chinese[character] for character in missing) / max(chinese.total(), 1),
            "most_frequent_missing": missing[:MISSING_SHOWN],
        }

    def shuffled(self, fraction: float, seed: int) -> StructureTable:
        """A copy in which this share of the characters have traded their parts, the everyday ones among themselves."""
        compound = [character for character, parts in self.parts.items() if len(parts) > 1]
        sources = donors(["一" <= each <= "\u9fff" for each in compound], choose(len(compound), fraction, Random(seed)))
        traded = {each: self.parts[compound[at]] for each, at in zip(compound, sources, strict=True)}
        return replace(self, parts=self.parts | traded)

    def digest(self) -> str:
        return hashlib.sha256(repr(self.parts).encode()).hexdigest()

    def summary(self) -> dict[str, Any]:
        components = {part for parts in self.parts.values() for part in parts} - ARITY.keys()
        return {
            **self.skips.summary(len(self)),
            "shape": "structures",
            "components": len(components),
            "without_parts": sum(len(parts) == 1 for parts in self.parts.values()),
            "region": self.region,
            "sources": self.sources,
        }

    def __contains__(self, character: object) -> bool:
        return character in self.parts

    def __len__(self) -> int:
        return len(self.parts)

    def __repr__(self) -> str:
        return f"StructureTable({len(self):,} characters)"


def _open(source: Any, options: StructureOptions) -> tuple[dict[str, Any], Iterable[tuple[str, str]]]:
    if isinstance(source, Mapping):
        return {"name": "mapping"}, ((f"key {key!r}", f"{key}\t{_written(value)}") for key, value in source.items())
    if source == DEFAULT_TABLE:
        about = {"name": DEFAULT_TABLE, "credit": DEFAULT_CREDIT, "license": "free for personal or commercial use"}
        return about, table_lines(_DEFAULT_FILE, StructureOptions(encoding="utf-8"))
    path = Path(source).expanduser()
    return {"name": path.name}, table_lines(path, options)


def _written(parts: Any) -> str:
    return " ".join(parts) if isinstance(parts, list | tuple) else str(parts)


def _closing_cycles(table: Mapping[str, Parts]) -> list[str]:
    """The rows that close a cycle: each has a part, itself or an earlier row, that leads back to it."""
    # Imported here to keep the other kinds of knowledge quick to start.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    numbers = {character: number for number, character in enumerate(table)}
    edges = [
        (numbers[character], numbers[part])
        for character, parts in table.items()
        for part in parts
        if part in numbers and parts != (character,)
    ]
    if not edges:
        return []
    graph = coo_array(([1] * len(edges), tuple(zip(*edges, strict=True))), shape=(len(table), len(table)))
    groups = connected_components(graph, connection="strong")[1].tolist()
    closing = {whole for whole, part in edges if part <= whole and groups[whole] == groups[part]}
    return [character for character, number in numbers.items() if number in closing]

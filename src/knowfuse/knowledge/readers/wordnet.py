"""WordNet's database files (`data.noun`, `data.verb`, `data.adj`, `data.adv`), or the folder that holds them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ..options import FileOptions
from ..records import Entry, Reading, Record, Sense
from .files import read_text

_SYNSET = re.compile(
    r"(?P<offset>\d{8}) (?P<file>\d\d) (?P<part>[nvasr]) (?P<count>[0-9a-f]{2}) (?P<fields>[^|]*)\|(?P<gloss>.*)"
)
_POINTER = re.compile(r" (\S{1,2}) (\d{8}) ([nvasr]) ([0-9a-f]{2})([0-9a-f]{2})")
_POSITION_MARKER = re.compile(r"\((?:a|p|ip)\)$")
# A quotation inside the definition follows a word; an example follows punctuation.
_FIRST_EXAMPLE = re.compile(r'(?:[;:]|,? e\.g\.,?)\s*(?=")')


class Pointer(NamedTuple):
    """One between two words has their numbers in their synsets, from 1. One between whole synsets has 0 for both."""

    symbol: str
    target: str
    source_word: int
    target_word: int


class Synset(NamedTuple):
    """`file` numbers the lexicographer's file."""

    id: str
    line: int
    file: int
    words: list[str]
    pointers: list[Pointer]
    definition: str
    examples: list[str]


def wordnet_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = (folder / f"data.{part}" for folder in (path, path / "dict") for part in ("noun", "verb", "adj", "adv"))
    return [file for file in files if file.is_file()]


def read_wordnet(path: Path, options: FileOptions) -> Reading:
    return Reading(
        Entry(f"{file.name} line {synset.line}", _senses(synset))
        for file in wordnet_files(path)
        for synset in synsets_in(file, options)
    )


def synsets_in(file: Path, options: FileOptions) -> Iterator[Synset]:
    for number, line in enumerate(read_text(file, options.encoding).splitlines(), 1):
        if not line.strip() or line.startswith("  "):  # The licence is indented.
            continue
        if not (found := _SYNSET.match(line)):
            raise InputError(f"{file.name}, line {number}: not a WordNet synset")
        lemmas = found["fields"].split()[: 2 * int(found["count"], 16) : 2]
        definition, *rest = _FIRST_EXAMPLE.split(found["gloss"], maxsplit=1)
        yield Synset(
            _id(found["offset"], found["part"]),
            number,
            int(found["file"]),
            [_POSITION_MARKER.sub("", lemma).replace("_", " ") for lemma in lemmas],
            [
                Pointer(symbol, _id(offset, part), int(source, 16), int(target, 16))
                for symbol, offset, part, source, target in _POINTER.findall(found["fields"])
            ],
            definition.strip("; "),
            re.findall(r'"([^"]+)"?', "".join(rest).rstrip()),
        )


def _id(offset: str, part: str) -> str:
    """Pointers do not tell a satellite (s) from another adjective."""
    return f"{offset}-{part.replace('s', 'a')}"


def _senses(synset: Synset) -> list[Record]:
    """Examples belong to the synset, so each goes to the words that it uses."""
    examples: dict[str, list[str]] = {word: [] for word in synset.words}
    for example in synset.examples:
        for word in [word for word in synset.words if _uses(example, word)] or synset.words[:1]:
            examples[word].append(example)
    return [Sense(word, synset.definition, example) for word in synset.words for example in examples[word] or [""]]


def _uses(example: str, word: str) -> bool:
    stem = word[:-1] if len(word) > 3 and word[-1] in "ey" else word
    return f" {stem.casefold()}" in f" {example.casefold()}"

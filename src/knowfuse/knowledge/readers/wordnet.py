"""WordNet's database files (`data.noun`, `data.verb`, `data.adj`, `data.adv`), or the folder that holds them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from ...errors import InputError
from ..options import FileOptions
from ..records import Entry, Reading, Record, Sense
from .files import read_text

_SYNSET = re.compile(r"\d{8} \d\d [nvasr] (?P<count>[0-9a-f]{2}) (?P<fields>[^|]*)\|(?P<gloss>.*)")
_POSITION_MARKER = re.compile(r"\((?:a|p|ip)\)$")
# A quotation inside the definition follows a word; an example follows punctuation.
_FIRST_EXAMPLE = re.compile(r'(?:[;:]|,? e\.g\.,?)\s*(?=")')


def wordnet_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = (folder / f"data.{part}" for folder in (path, path / "dict") for part in ("noun", "verb", "adj", "adv"))
    return [file for file in files if file.is_file()]


def read_wordnet(path: Path, options: FileOptions) -> Reading:
    return Reading(entry for file in wordnet_files(path) for entry in _entries(file, options))


def _entries(file: Path, options: FileOptions) -> Iterator[Entry]:
    for number, line in enumerate(read_text(file, options.encoding).splitlines(), 1):
        if not line.strip() or line.startswith("  "):  # The licence is indented.
            continue
        if not (synset := _SYNSET.match(line)):
            raise InputError(f"{file.name}, line {number}: not a WordNet synset")
        lemmas = synset["fields"].split()[: 2 * int(synset["count"], 16) : 2]
        words = [_POSITION_MARKER.sub("", lemma).replace("_", " ") for lemma in lemmas]
        yield Entry(f"{file.name} line {number}", _senses(words, synset["gloss"]))


def _senses(words: list[str], gloss: str) -> list[Record]:
    """Examples belong to the synset, so each goes to the words that it uses."""
    definition, *rest = _FIRST_EXAMPLE.split(gloss, maxsplit=1)
    examples: dict[str, list[str]] = {word: [] for word in words}
    for example in re.findall(r'"([^"]+)"?', "".join(rest).rstrip()):
        for word in [word for word in words if _uses(example, word)] or words[:1]:
            examples[word].append(example)
    return [Sense(word, definition.strip("; "), example) for word in words for example in examples[word] or [""]]


def _uses(example: str, word: str) -> bool:
    stem = word[:-1] if len(word) > 3 and word[-1] in "ey" else word
    return f" {stem.casefold()}" in f" {example.casefold()}"

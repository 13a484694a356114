"""OBO ontologies. Each term gives its definition, synonyms, comment and the names of its parents.

Only the tags that we use are parsed. A strict parser refuses a whole ontology over a malformed tag that we never use,
and `obonet` cuts a quoted definition at " !".
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import InputError
from ..options import FileOptions
from ..records import Attribute, Entry, Reading, Record
from .files import read_text

CATEGORIES = {"def": "definition", "synonym": "synonym", "comment": "comment", "is_a": "parent"}
EXACT_SYNONYM = "exact synonym"
_USED_TAGS = {"id", "name", "is_obsolete", "namespace", "relationship", *CATEGORIES}
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')
_TRAILER = re.compile(r"(?:\s\{[^{}=]+=[^{}]*\})?(?:\s!(?:\s.*)?)?$")
_ESCAPE = re.compile(r"\\(.)")


@dataclass
class Stanza:
    line: int
    tags: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def first(self, tag: str) -> str:
        return next(iter(self.tags[tag]), "")


def read_obo(path: Path, options: FileOptions) -> Reading:
    terms = read_stanzas(path, options)["Term"]
    names = {term.first("id"): term.first("name") for term in terms}
    return Reading(_entry(term, names) for term in terms)


def read_stanzas(path: Path, options: FileOptions) -> dict[str, list[Stanza]]:
    """The terms, and the relations under "Typedef"."""
    name, stanza = path.name, None
    stanzas: dict[str, list[Stanza]] = {"Term": [], "Typedef": []}
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", read_text(path, options.encoding))), 1):
        if line.startswith("["):
            kind = line[1:].partition("]")[0]
            if stanza := Stanza(number) if kind in stanzas else None:
                stanzas[kind].append(stanza)
        elif stanza and line and not line.startswith("!"):
            tag, colon, value = line.partition(":")
            if not colon:
                raise InputError(f"{name}, line {number}: expected 'tag: value'")
            if tag in _USED_TAGS:
                stanza.tags[tag].append(_value(tag, value.strip(), f"{name}, line {number}"))
            if tag == "synonym" and _QUOTED.sub("", value, 1).split()[:1] == ["EXACT"]:
                stanza.tags[EXACT_SYNONYM].append(stanza.tags[tag][-1])
    if not stanzas["Term"]:
        raise InputError(f"{name}: no [Term] stanza; is this an OBO file?")
    return stanzas


def _value(tag: str, raw: str, place: str) -> str:
    if tag not in ("def", "synonym"):
        text = _TRAILER.sub("", raw).strip()
    elif quoted := _QUOTED.match(raw):
        text = quoted[1]
    else:
        raise InputError(f"{place}: the text of '{tag}' must be in double quotes; was the file cut off?")
    return _ESCAPE.sub(lambda escape: " " if escape[1] in "ntW" else escape[1], text)


def _entry(term: Stanza, names: dict[str, str]) -> Entry:
    place = f"line {term.line}"
    if term.first("is_obsolete") == "true":
        return Entry(place, problem="obsolete term")
    texts = {**term.tags, "is_a": [names[parent] for parent in term.tags["is_a"] if parent in names]}
    records: list[Record] = [
        Attribute(term.first("name"), category, text)
        for tag, category in CATEGORIES.items()
        for text in texts.get(tag, ())
    ]
    return Entry(place, records)

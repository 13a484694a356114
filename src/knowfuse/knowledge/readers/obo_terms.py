"""The terms of an OBO file, by one set of rules for lexicons and for graphs.

Only the tags that we use are parsed. A strict parser refuses a whole ontology over a malformed tag that we never use,
and `obonet` cuts a quoted definition at " !".
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ..options import FileOptions
from .files import read_text

IS_A = "is_a"
OBSOLETE = "obsolete term"
NOT_DEFINED = "term that is obsolete or not defined"
NOT_ALWAYS_TRUE = "link that is denied or optional"
CONDITIONAL = "link that holds only under a condition"
AXIOM = "logical definition or axiom"
NOT_EXACT = "synonym that is not exact"

_SCOPES = ("EXACT", "BROAD", "NARROW", "RELATED")
# OBO 1.0 has a tag for each scope.
_SYNONYM_TAGS = {"synonym": "", **{f"{scope.lower()}_synonym": scope for scope in _SCOPES}}
_AXIOM_TAGS = ("intersection_of", "union_of", "disjoint_from", "equivalent_to")
_WITHDRAWN = re.compile("obsolet|deprecat|discard|exclude|dubious", re.IGNORECASE)
# Editors leave inner quotes unescaped, so the text ends at the quote that only a scope and a type follow.
_QUOTED = re.compile(r'"(?P<text>(?:[^\\]|\\.)*?)"(?P<words>(?:\s+[^\s"\[{!]+){0,2})\s*(?:[\[{!]|$)')
_QUALIFIERS = r'\{(?P<qualifiers>[^{}="\\]+=(?:[^{}"\\]|"(?:[^"\\]|\\.)*")*)\}\s*(?:!.*)?$'
# A name may hold "!" or "{" inside a word. An id may not.
_AFTER_TEXT = re.compile(rf"\s(?:{_QUALIFIERS}|!.*)")
_AFTER_IDS = re.compile(rf"{_QUALIFIERS}|!.*")
_QUALIFIER = re.compile(r'(?:^|,)\s*([^\s=,"]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^,]*)')
_ESCAPE = re.compile(r"\\(.)")


class Link(NamedTuple):
    """`problem` says why the line states no fact, if it states none."""

    relation: str
    target: str
    line: int
    problem: str = ""


@dataclass
class Term:
    id: str
    line: int
    name: str
    namespace: str
    is_obsolete: bool
    definitions: list[str]
    comments: list[str]
    synonyms: list[str]
    links: list[Link]


@dataclass
class Ontology:
    """`left_out` counts, by reason, the synonyms and stanzas that no term holds."""

    terms: list[Term]
    relation_names: dict[str, str]
    left_out: Counter[str]


class _Value(NamedTuple):
    text: str
    line: int


@dataclass
class _Stanza:
    kind: str
    line: int
    tags: dict[str, list[_Value]] = field(default_factory=lambda: defaultdict(list))

    def texts(self, tag: str) -> list[str]:
        return [_unescaped(_AFTER_TEXT.sub("", value.text)) for value in self.tags[tag]]

    def text(self, tag: str) -> str:
        return next(iter(self.texts(tag)), "")


def read_ontology(path: Path, options: FileOptions) -> Ontology:
    header, *stanzas = _stanzas(path, options)
    synonym_types = {kind.split()[0]: kind for kind in header.texts("synonymtypedef") if kind}
    ontology = Ontology([], {}, Counter())
    for stanza in stanzas:
        if stanza.kind == "Term":
            term = _term(stanza, header.text("default-namespace"), path.name)
            if not term.is_obsolete:
                term.synonyms = _exact_synonyms(stanza, synonym_types, ontology.left_out, path.name)
            ontology.terms.append(term)
        elif stanza.kind == "Typedef":
            ontology.relation_names[stanza.text("id")] = stanza.text("name")
        else:
            ontology.left_out["stanza that is no term"] += 1
    if not ontology.terms:
        raise InputError(f"{path.name}: no [Term] stanza; is this an OBO file?")
    return ontology


def _stanzas(path: Path, options: FileOptions) -> list[_Stanza]:
    """The header comes first."""
    stanzas = [_Stanza("", 1)]
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", read_text(path, options.encoding))), 1):
        if line.startswith("["):
            stanzas.append(_Stanza(line[1:].partition("]")[0], number))
        elif line and not line.startswith("!"):
            tag, colon, value = line.partition(":")
            if not colon and stanzas[-1].kind in ("Term", "Typedef"):
                raise InputError(f"{path.name}, line {number}: expected 'tag: value'")
            stanzas[-1].tags[tag].append(_Value(value.strip(), number))
    return stanzas


def _term(stanza: _Stanza, default_namespace: str, file_name: str) -> Term:
    links = [_link(value, IS_A) for value in stanza.tags[IS_A]]
    links += [_link(value) for value in stanza.tags["relationship"]]
    links += [Link(tag, "", value.line, AXIOM) for tag in _AXIOM_TAGS for value in stanza.tags[tag]]
    return Term(
        id=stanza.text("id"),
        line=stanza.line,
        name=stanza.text("name"),
        namespace=stanza.text("namespace") or default_namespace,
        is_obsolete=stanza.text("is_obsolete") == "true",
        definitions=[_quoted("def", value, file_name)[0] for value in stanza.tags["def"]],
        comments=stanza.texts("comment"),
        synonyms=[],
        links=links,
    )


def _link(value: _Value, *relation: str) -> Link:
    """Without `relation`, the value's first word is it."""
    trailer = _AFTER_IDS.search(value.text)
    words = [*relation, *map(_unescaped, value.text[: trailer.start() if trailer else None].split())]
    if len(words) < 2:
        return Link("", "", value.line, "link without both ends")
    pairs = _QUALIFIER.findall(trailer["qualifiers"] or "") if trailer else []
    qualifiers = {name: given.strip('" ') for name, given in pairs}
    return Link(words[0], words[1], value.line, _why_no_fact(qualifiers))


def _why_no_fact(qualifiers: dict[str, str]) -> str:
    if "gci_relation" in qualifiers or "gci_filler" in qualifiers:
        return CONDITIONAL
    # As in OWL, "at most n" and "only" are also true of what has none.
    least = qualifiers.get("cardinality", qualifiers.get("minCardinality"))
    is_a_limit = "maxCardinality" in qualifiers or qualifiers.get("all_only") == "true"
    if least == "0" or (least is None and is_a_limit and qualifiers.get("all_some") != "true"):
        return NOT_ALWAYS_TRUE
    return ""


def _exact_synonyms(stanza: _Stanza, types: dict[str, str], left_out: Counter[str], file_name: str) -> list[str]:
    """`types` has the header's line for each type of synonym, which may end in the type's scope."""
    synonyms = []
    for tag, scope_of_tag in _SYNONYM_TAGS.items():
        for value in stanza.tags[tag]:
            text, words = _quoted(tag, value, file_name)
            kind = " ".join(types.get(word, word) for word in words if word not in _SCOPES)
            scopes = [word for word in (scope_of_tag, *words, *kind.split()[-1:]) if word in _SCOPES]
            if scopes[:1] != ["EXACT"]:
                left_out[NOT_EXACT] += 1
            elif _WITHDRAWN.search(kind):
                left_out["synonym that was withdrawn"] += 1
            else:
                synonyms.append(text)
    return synonyms


def _quoted(tag: str, value: _Value, file_name: str) -> tuple[str, list[str]]:
    """The text, and the words between it and its references."""
    if not (found := _QUOTED.match(value.text)):
        raise InputError(
            f"{file_name}, line {value.line}: the text of '{tag}' must be in double quotes; was the file cut off?"
        )
    return _unescaped(found["text"]), found["words"].split()


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: " " if escape[1] in "ntW" else escape[1], text.strip())

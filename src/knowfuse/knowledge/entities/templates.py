"""Triples as sentences."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ...errors import InputError
from ..graphs import Graph
from ..graphs.assembly import in_words
from ..records import CHINESE, clean, label_of

_SLOT = re.compile(r"\{\s*(head|tail)\s*\}")


class Templates:
    """Each of `given` is `relation=template`. Only `{head}` and `{tail}` in a template are slots."""

    def __init__(self, graph: Graph, given: Iterable[str]) -> None:
        # Text and slots take turns.
        self._parts = [_default(relation, graph.types) for relation in graph.relations]
        numbers = {label_of(relation): at for at, relation in enumerate(graph.relations)}
        for entry in [given] if isinstance(given, str) else given:
            relation, _, template = entry.partition("=")
            parts = _SLOT.split(clean(template))
            if sorted(parts[1::2]) != ["head", "tail"]:
                raise InputError(f"--templates: expected 'relation=text with {{head}} and {{tail}}', and got {entry!r}")
            if (at := numbers.get(label_of(in_words(relation)))) is None:
                known = "; ".join(graph.relations[:20])
                raise InputError(f"--templates: the graph has no relation {relation.strip()!r} (it has: {known})")
            self._parts[at] = parts

    def starts_with_tail(self, relation: int) -> bool:
        return self._parts[relation][1] == "tail"

    def fill(self, head: str, relation: int, tail: str) -> tuple[str, list[tuple[int, int]]]:
        """The sentence, and the characters of each name in it."""
        text, spans = "", []
        for at, part in enumerate(self._parts[relation]):
            if at % 2:
                part = head if part == "head" else tail
                spans.append((len(text), len(text) + len(part)))
            text += part
        return text, spans


def _default(relation: str, types: list[str]) -> list[str]:
    """Hetionet's "Compound treats Disease" says "treats"."""
    for first in (each for each in types if relation.startswith(f"{each} ")):
        for last in (each for each in types if relation[len(first) + 1 :].endswith(f" {each}")):
            return ["", "head", relation[len(first) : -len(last)], "tail", "."]
    return (
        ["", "head", relation, "tail", "。"] if CHINESE.search(relation) else ["", "head", f" {relation} ", "tail", "."]
    )

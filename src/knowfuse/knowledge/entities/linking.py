"""A corpus with its mentions, and the account of how well it matches the knowledge."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby
from typing import Any

from ...errors import InputError
from ..corpora.links import LinkedText
from .base import KnowledgeBase
from .mentions import Mention, MentionFinder, fold

MIN_MATCH_RATE = 0.02
SHOWN, SHOWN_LENGTH = 3, 60
SENTENCE_END = re.compile(r"[.!?]+ |[。！？]+")


class Linker:
    """Finds the knowledge's names and aliases in plain text, and takes the links of text that has them."""

    def __init__(self, knowledge: KnowledgeBase) -> None:
        self.knowledge = knowledge
        self.sentences = self.matched = self.links = self.ambiguous = 0
        self.counts, self.unknown_ids = Counter[int](), Counter[str]()
        self.unmatched: list[str] = []

    @cached_property
    def finder(self) -> MentionFinder:
        names = zip(self.knowledge.all_names(), self.knowledge.name_owners().tolist(), strict=True)
        return MentionFinder((name, owner) for name, owner in names if owner not in self.knowledge.alias_entities)

    @cached_property
    def _by_id(self) -> dict[str, int]:
        return {id: at for at, id in enumerate(self.knowledge.entities["id"].to_pylist())}

    @cached_property
    def _names(self) -> list[str]:
        return list(map(fold, self.knowledge.entities["name"].to_pylist()))

    def link(self, texts: Iterable[str]) -> Iterator[tuple[str, list[Mention]]]:
        for text in texts:
            mentions = self._given(text) if isinstance(text, LinkedText) else self.finder.find(text)
            starts = [0, *(found.end() for found in SENTENCE_END.finditer(text) if found.end() < len(text))]
            self.sentences += len(starts)
            self.matched += len({bisect_right(starts, each.start) for each in mentions})
            self.counts.update(each.entities[0] for each in mentions)
            self.ambiguous += sum(len(each.entities) > 1 for each in mentions)
            if not mentions and len(self.unmatched) < SHOWN:
                self.unmatched.append(text[:SHOWN_LENGTH])
            yield text, [self._with_names(each, fold(text[each.start : each.end])) for each in mentions]

    def _with_names(self, mention: Mention, folded: str) -> Mention:
        return mention._replace(by_name=tuple(at for at in mention.entities if self._names[at] == folded))

    def _given(self, text: LinkedText) -> list[Mention]:
        """Of links that overlap, the first and then longest stays. Those at one place are one mention."""
        if text.fault:
            raise InputError(text.fault)
        self.links += len(text.links)
        self.unknown_ids.update(link.id for link in text.links if link.id not in self._by_id)
        known = sorted(
            (link for link in text.links if link.id in self._by_id), key=lambda link: (link.start, -link.end)
        )
        mentions: list[Mention] = []
        for (start, end), links in groupby(known, lambda link: link[:2]):
            if start >= (mentions[-1].end if mentions else 0):
                meant = tuple(sorted({self._by_id[link.id] for link in links}))
                rivals = tuple(each for each in self.finder.named(text[start:end]) if each not in meant)
                mentions.append(Mention(start, end, meant, rivals))
        return mentions

    @property
    def match_rate(self) -> float:
        return self.matched / max(self.sentences, 1)

    def require_matches(self, source: str, lowest_rate: float) -> None:
        if self.matched and self.match_rate >= lowest_rate:
            return
        column, hint = ("id", "the links' ids") if self.unknown_ids else ("name", "the language and --text_column")
        ours = self.knowledge.entities[column]
        theirs = list(self.unknown_ids)[:SHOWN] or self.unmatched
        shown = [ours[at * len(ours) // SHOWN].as_py()[:SHOWN_LENGTH] for at in range(SHOWN)]
        raise InputError(
            f"{source}: only {self.matched:,} of {self.sentences:,} sentences ({self.match_rate:.1%}) mention an "
            f"entity. The corpus has {_quoted(theirs) or 'long texts with few names'}, and the knowledge has "
            f"{_quoted(shown)}. Check {hint}, add aliases, or lower --min_match_rate"
        )

    def summary(self) -> dict[str, Any]:
        """It has none of the corpus's text. Publishing drops `examples`, which are the most frequent names."""
        return {
            "match_rate": self.match_rate,
            "sentences": self.sentences,
            "mentions": self.counts.total(),
            "ambiguous": self.ambiguous,
            "different": len(self.counts),
            "given_links": self.links,
            "links_to_unknown_ids": self.unknown_ids.total(),
            "examples": [{"name": self.knowledge.name(at), "count": n} for at, n in self.counts.most_common(8)],
        }


def _quoted(texts: Iterable[str]) -> str:
    return ", ".join(map(repr, dict.fromkeys(texts)))

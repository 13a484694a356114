"""Which of a task's columns holds what."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from string import ascii_lowercase

from ..errors import InputError
from ..knowledge.decimals import is_number
from ..knowledge.headed import Headed, squeezed
from ..knowledge.headers import is_identifier
from .records import Records, text_of

QUESTION = ("question", "问题", "問題")
_CONTEXT = ("context", "contexts", "passage", "abstract", "evidence", "paragraph", "text", "sentence", "上下文", "段落")
_SINGLE = ("text", "sentence", "review", "content", "tokens", "words", "mention", "文本", "句子", "评论", "内容")
# A first text's names, and those of the second text that may go with it.
_TEXTS: tuple[tuple[Sequence[str], Sequence[str]], ...] = (
    (QUESTION, _CONTEXT),
    *(
        ([stem + first], [stem + second])
        for stem in ("text", "sentence", "sent", "query", "question", "句子", "文本")
        for first, second in ("ab", "12")
    ),
    (["premise"], ["hypothesis"]),
    (["query"], ["title", "document", "passage", "text"]),
    (_SINGLE, []),
)
_ID = ("id", "pubid", "idx", "guid")
_OPTIONS = ("options", "choices", "选项")
_OPTION = re.compile(r"(option|opt|op|choice|answer|ending|选项)([a-j]|\d+)")
_CODE = re.compile(r"[\w.-]*\d[\w.-]*", re.ASCII)
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*|.*%")
HEADERS = {*_ID, *_OPTIONS, *(name for names in _TEXTS for side in names for name in side)}
# These only show that a row is a header. Which column holds what then follows from the values.
TEXT_NAMES = {
    *HEADERS,
    *("body", "comment", "message", "tweet", "post", "note", "description", "utterance", "headline", "input", "正文"),
}
LABEL_NAMES = {
    *("label", "labels", "class", "category", "target", "sentiment", "score", "rating", "stars", "topic", "intent"),
    *("tag", "polarity", "标签", "类别", "分类", "评分"),
}


@dataclass
class Columns:
    """`options` is one column with a list, or one column per option."""

    text: str
    pair: str | None = None
    label: str | None = None
    id: str | None = None
    options: list[str] = field(default_factory=list)

    @property
    def roles(self) -> dict[str, str]:
        return {role: name for role in ("text", "pair", "label") if (name := getattr(self, role))}

    def unused(self, header: list[str]) -> list[str]:
        return [name for name in header if name and name not in (*self.roles.values(), self.id, *self.options)]


def find_columns(
    records: Records, named: Mapping[str, str], label_headers: Sequence[str], vague: Sequence[str], labelled: bool
) -> Columns:
    """By the flags in `named`, then by the headers, and then by the values where these leave no doubt.

    A `vague` header is the label's only if there is no other such.
    """
    header, wants_pair = records.header, named.get("pair") != "none"
    table = Headed(records.name, header, [], [])
    found: dict[str, str | None] = {
        role: header[table.named_by(f"{role}_column", name)]
        for role, name in named.items()
        if role != "pair" or wants_pair
    }

    def find(names: Sequence[str]) -> str | None:
        free = {squeezed(name): name for name in reversed(header) if name not in found.values()}
        return next((free[name] for name in names if name in free), None)

    found["text"] = found.get("text") or next(filter(None, (find(firsts) for firsts, _ in _TEXTS)), None)
    seconds = next((seconds for firsts, seconds in _TEXTS if squeezed(found["text"] or "") in firsts), [])
    found["pair"] = found.get("pair") or (find(seconds) if wants_pair else None)
    found["label"], found["id"] = found.get("label") or find(label_headers), find(_ID)
    options = [name] if (name := find(_OPTIONS)) else _option_columns(table, set(found.values()))
    if not found["label"] and (maybe := list(filter(None, (find([name]) for name in vague)))):
        if labelled and len(maybe) > 1:
            raise InputError(f"{records.name}: the label may be {' or '.join(maybe)}; give --label_column")
        found["label"] = maybe[0] if labelled else None
    if wants_pair and seconds is _CONTEXT and not options:
        found["pair"] = found["pair"] or find(["answer", "答案"])

    others = [name for name in header if name not in (*found.values(), *options) and not _is_id(records, name)]
    if labelled and not found["label"] and (len(others) == 1 + (not found["text"]) or not records.has_header):
        found["label"] = label_like(records, others)
        others = [name for name in others if name != found["label"]]
    if not found["text"] and (len(others) == 1 or (len(others) == 2 and wants_pair and not records.has_header)):
        found["text"], found["pair"] = others[0], found["pair"] or (others[1] if others[1:] else None)
    for role in ("text", "label") if labelled else ("text",):
        if not found[role]:
            has = f"among {', '.join(header)}" if records.has_header else "in a file with no header"
            raise InputError(f"{records.name}: cannot tell which column is the {role} {has}; give --{role}_column")
    return Columns(found["text"] or "", found["pair"], found["label"], found["id"], options)


def label_like(records: Records, among: Sequence[str]) -> str | None:
    """The one column of scores, or else that with the fewest distinct values, if most of its rows repeat one."""
    if len(scores := [name for name in among if has_fractions(records, name)]) == 1:
        return scores[0]
    distinct = {name: count for name in among if (count := len(set(map(text_of, records.values(name))))) > 1}
    fewest = min(distinct, key=distinct.__getitem__, default=None)
    return fewest if fewest and 2 * distinct[fewest] <= len(records.rows) + 2 else None


def has_fractions(records: Records, name: str | None) -> bool:
    """Whether the column holds only numbers, and among them a fraction or a percentage."""
    values = list(filter(None, map(text_of, records.values(name))))
    return any(map(_FRACTION.fullmatch, values)) and all(map(is_number, values))


def _is_id(records: Records, name: str) -> bool:
    """Also true of a column that is empty."""
    values = list(filter(None, map(text_of, records.values(name))))
    are_codes = len(set(values)) == len(values) and all(map(_CODE.fullmatch, values))
    return is_identifier(name) or (are_codes and not has_fractions(records, name))


def _option_columns(table: Headed, taken: set[str | None]) -> list[str]:
    """A, B and so on, or "option 1", "choice_a" and the like, in the order of their names."""
    by_letter = takewhile(lambda at: at is not None, (table.find([letter]) for letter in ascii_lowercase))
    named = sorted(
        (name for name in table.header if _OPTION.fullmatch(squeezed(name))),
        key=lambda name: (len(squeezed(name)), squeezed(name)),
    )
    columns = [name for name in named or [table.header[at or 0] for at in by_letter] if name not in taken]
    return columns if len(columns) > 1 else []

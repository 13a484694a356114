"""Ideographic description sequences: trees of operators and components, written with each operator first."""

from __future__ import annotations

import re
from collections.abc import Container, Mapping

Parts = tuple[str, ...]

ARITY = dict.fromkeys("⿰⿱⿴⿵⿶⿷⿸⿹⿺⿻⿼⿽㇯", 2) | dict.fromkeys("⿲⿳", 3) | dict.fromkeys("⿾⿿", 1)
UNKNOWN = "？"
# A component that Unicode lacks is `{22}` in BabelStone's table and `&CDP-8AFC;` in CHISE's.
_PART = re.compile(r"\{\d+\}|&[^&;\s]+;|\S")
# CHISE's finer kinds of an operator, such as `&U-i001+2FF1;`.
_OPERATOR_VARIANT = re.compile(r"&U-i\d+\+(2FF[0-9A-F]);")
_SAME_PART = str.maketrans(
    # The shapes that a radical takes at the side or on top count as the radical, and "not quite this" as "this".
    dict(zip("牜𤣩𥫗糹訁釒飠□?", "牛王竹糸言金食" + UNKNOWN * 2, strict=True))
    | dict.fromkeys(["〾", *map(chr, range(0xFE00, 0xFE10)), *map(chr, range(0xE0100, 0xE01F0))])
)


def split_parts(text: str) -> Parts:
    text = _OPERATOR_VARIANT.sub(lambda variant: chr(int(variant[1], 16)), text)
    return tuple(_PART.findall(text.translate(_SAME_PART)))


def subtree_end(parts: Parts, start: int = 0) -> int | None:
    """Where the tree that starts at `start` ends. None if an operator lacks operands."""
    wanted = 1
    for at in range(start, len(parts)):
        wanted += ARITY.get(parts[at], 0) - 1
        if not wanted:
            return at + 1
    return None


def is_tree(parts: Parts) -> bool:
    return subtree_end(parts) == len(parts)


def shorten(parts: Parts, length: int) -> Parts:
    """The last subtrees become one part each until the tree fits. A list without operators loses its end."""
    while len(parts) > length:
        start = next((at for at in reversed(range(len(parts))) if parts[at] in ARITY), None)
        if start is None:
            return parts[:length]
        end = subtree_end(parts, start)
        parts = (*parts[:start], "".join(parts[start:end]), *parts[end:])
    return parts


def expand(parts: Parts, table: Mapping[str, Parts], keep: Container[str], length: int) -> Parts:
    """Replace components outside `keep` by their own parts, level by level, wherever those fit whole."""
    while True:
        grown: Parts = ()
        for at, part in enumerate(parts):
            inner = () if part in keep else table.get(part, ())
            # A bare list inside a tree would give its operator too many operands.
            fits = len(inner) > 1 and (inner[0] in ARITY or parts[0] not in ARITY)
            grown += inner if fits and len(grown) + len(inner) + len(parts) - at - 1 <= length else (part,)
        if grown == parts:
            return parts
        parts = grown

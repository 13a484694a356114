"""Which encoding some bytes have, as chardet sees it."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count, takewhile

import chardet

from ...errors import InputError

LEAST_CONFIDENCE = 0.15
# A second encoding with this share of the first one's confidence is about as likely.
ABOUT_AS_LIKELY = 0.85
_CHARACTERS_SHOWN = 30


def detect_encoding(content: bytes, name: str, flag: str, line_numbers: Iterable[int] | None = None) -> str:
    """Raises `InputError`, which names `flag`, where chardet is unsure.

    `content` may be only the start of the file, or only those of its lines that have these `line_numbers`.
    """
    best, *others = chardet.detect_all(content, ignore_threshold=True, max_bytes=len(content) + 1, prefer_superset=True)
    # chardet names none for text with a few control characters. What starts as ASCII may go on as UTF-8.
    if best["encoding"] is None or (content.isascii() and b"\0" not in content):
        return "utf-8"
    encoding, confidence = best["encoding"], best["confidence"]
    rivals = takewhile(lambda other: other["confidence"] >= ABOUT_AS_LIKELY * confidence, others)
    readings = (content.decode(other["encoding"] or encoding, "replace") for other in rivals)
    if confidence >= LEAST_CONFIDENCE and all(each == content.decode(encoding, "replace") for each in readings):
        return encoding
    number, shown = _first_doubt(content, line_numbers or count(1))
    raise InputError(
        f"{name}, line {number}: cannot tell the encoding of '{shown}'. Name it with {flag} (such as cp1252 for "
        "Western Europe, gbk or big5), or correct that line and save the file as UTF-8"
    )


def _first_doubt(content: bytes, line_numbers: Iterable[int]) -> tuple[int, str]:
    """The first line that is not UTF-8, around its first such byte."""
    for number, line in zip(line_numbers, content.splitlines(), strict=False):
        try:
            line.decode()
        except UnicodeDecodeError as error:
            before = line[: error.start].decode()[-_CHARACTERS_SHOWN:]
            return number, _printable(
                before + line[error.start :][:_CHARACTERS_SHOWN].decode(errors="backslashreplace")
            )
    return 1, _printable(content[:_CHARACTERS_SHOWN].decode(errors="backslashreplace"))


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)

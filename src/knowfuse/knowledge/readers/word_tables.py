"""Rows of words, which plain text often separates by nothing but spaces."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..options import FileOptions
from ..table import Row, Table
from . import format_by_name, is_path, read_file
from .files import DECOMPRESSORS, read_text
from .frames import read_frame

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
# Not that of a chemical's name, as in 1,2-dichloroethane.
COMMA = r"(?<!\d),|,(?!\d[\d,']*-)"
_PUNCTUATION = re.compile(rf"{COMMA}|[;|，；、：]|:\s|=>")
_DECIMAL_COMMA = re.compile(r"\d,\d")


def word_table(source: Any, options: FileOptions) -> Table:
    """Plain text is cut at tabs or else at punctuation, if most lines have that, and otherwise at spaces."""
    if not is_path(source):
        source = list(source.items()) if isinstance(source, Mapping) else source
        is_plain = isinstance(source, list) and all(isinstance(row, list | tuple) for row in source)
        rows = [Row.of(f"row {number}", row) for number, row in enumerate(source, 1)] if is_plain else None
        return read_frame(source) if rows is None else Table("list", rows)
    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(
            f"{path}: no such file" + ", but a folder; WordNet and graphs go to --knowledge" * path.is_dir()
        )
    ending = next((each for each in map(str.lower, reversed(path.suffixes)) if each not in DECOMPRESSORS), "")
    if options.file_format or (ending not in ("", ".txt", ".tsv") and format_by_name(path)):
        if not isinstance(table := read_file(path, options), Table):
            raise InputError(f"{path.name}: is no list of words; give it to --knowledge")
        return table
    numbered = enumerate(re.split("\r\n?|\n", read_text(path, options.encoding)), 1)
    lines = {number: line for number, line in numbered if line.strip() and not re.match(r"#(\s|$)|```", line)}
    between = _separator([_DECIMAL_COMMA.sub("", line.strip()) for line in lines.values()])
    return Table(
        path.name, [Row.of(f"line {at}", map(_unquoted, between.split(line.strip(" ")))) for at, line in lines.items()]
    )


def _separator(lines: list[str]) -> re.Pattern[str]:
    for pattern in (re.compile("\t"), _PUNCTUATION):
        if 2 * sum(bool(pattern.search(line)) for line in lines) > len(lines):
            return pattern
    return re.compile(r"\s+")


def _unquoted(cell: str) -> str:
    return re.sub(r'^"(.+)"$', r"\1", cell.strip())

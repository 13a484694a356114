"""Pairs of words, or a word and its neighbours in each row."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..graphs.parts import GraphPart
from ..headed import Headed, clean_cell, squeezed
from ..options import FileOptions
from ..skips import Skips
from ..table import Row, Table
from . import format_by_name, is_path, read_file
from .files import DECOMPRESSORS, read_text
from .frames import read_frame

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
# Not "left right" or "head tail", which may well be antonyms.
_HEADER = re.compile(
    r"(words?|terms?|lemma|w|source|target|(syn|ant)onyms?|neighbou?rs?"
    r"|词语?|[同近反]义词)[\dab]?"
)
_LABEL_HEADERS = ("relation", "label", "type", "score", "weight", "pos", "关系")
# Not that of a chemical's name, as in 1,2-dichloroethane.
_COMMA = r"(?<!\d),|,(?!\d[\d,']*-)"
_PUNCTUATION = re.compile(rf"{_COMMA}|[;|，；、：]|:\s")
_DECIMAL_COMMA = re.compile(r"\d,\d")
_IN_A_CELL, _IN_A_LIST = re.compile("[;|；、，]"), re.compile(f"[;|；、，]|{_COMMA}")
# From this many rows on, a column with few different values is one of labels.
_TELLING_ROWS = 20


def word_table(source: Any, options: FileOptions) -> Table:
    """Plain text is cut at tabs or else at punctuation, if most lines have that, and otherwise at spaces."""
    if not is_path(source):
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
    lines = {number: line for number, line in numbered if line.strip() and not re.match(r"#(\s|$)", line)}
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


def read_word_list(source: Any, relation: str, options: FileOptions) -> GraphPart:
    """Each row's first word has this relation to each of the others."""
    table = word_table(source, options)
    first = [table.rows[0].text(at) for at in range(len(table.rows[0].cells))]
    has_header = table.has_header or (len(first) > 1 and all(map(_is_header, first[:2])))
    headed = Headed(table.name, first if has_header else [], table.rows[has_header:], [])
    _refuse_labels(headed)
    lists = any(re.search("s$|义词", squeezed(name)) for name in headed.header[1:])
    if not has_header and 2 * sum(", " in cell for cell in headed.values(1)) > len(headed.rows):
        raise InputError(
            f"{table.name}: most cells of column 2 have commas. If they are lists, put the header 'word' and "
            "'synonyms' above them; if each is one name, 'word1' and 'word2'"
        )
    skips, triples = Skips(), []
    for row in headed.rows:
        cells = (cell for at in range(1, row.width) for cell in row.items(at))
        others = [clean_cell(each) for cell in cells for each in (_IN_A_LIST if lists else _IN_A_CELL).split(cell)]
        word = clean_cell(row.text(0))
        if word and any(others):
            triples += [(word, relation, other, row.place) for other in filter(None, others)]
        else:
            skips.add("one word alone", f"{table.name}, {row.place}")
    if not triples:
        raise InputError(f"{table.name}: no row has two words; put a tab, a comma or a space between them")
    return GraphPart.of_rows(
        table.name, triples, [], skips=skips, details={"role": "triples", "has_header": has_header}
    )


def _is_header(cell: str) -> bool:
    return bool(_HEADER.fullmatch(squeezed(cell)))


def _refuse_labels(table: Headed) -> None:
    """Read as words, a column of relations or scores would turn every row into a pair that holds."""
    for at in range(min(4, max((row.width for row in table.rows), default=0))):
        filled = list(filter(None, table.values(at)))
        if len(filled) < 0.9 * len(table.rows) or not any(row.width > 2 for row in table.rows):
            continue
        is_named = at < len(table.header) and squeezed(table.header[at]) in _LABEL_HEADERS
        has_few = at and len(filled) >= _TELLING_ROWS and 10 * len(set(filled)) <= len(filled) and len(set(filled)) < 50
        if is_named or has_few or all(map(NUMBER.fullmatch, filled)):
            raise InputError(
                f"{table.name}: column {at + 1} holds labels or numbers, such as {filled[0][:30]!r}, and no words. "
                "Keep the pairs that hold and drop that column or, if the rows are triples, give them to --knowledge"
            )

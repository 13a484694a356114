"""The rows of a structure table. BabelStone, CJKVI, CHISE and chaizi all have a character and then its forms.

U+79F0  称  ^⿰禾尔$(GTKPV)  ^⿰禾尓$(J)     BabelStone
U+79F0  称  ⿰禾尔[GTKV]  ⿰禾尓[J]          CJKVI; CHISE has no regions
称  禾 尔                                    chaizi, which has no operators
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from ...errors import InputError
from ..headed import Headed, squeezed
from ..layout import HEADER_SEARCH_ROWS
from ..options import FileOptions
from ..readers import format_of, read_file
from ..readers.files import read_text
from ..table import Table
from .sequences import ARITY, UNKNOWN, Parts, is_tree, split_parts

MAX_PARTS = 64
ROWS_LOOKED_AT = 200
_ROW = re.compile(r"(?:U[+-][0-9A-F]+[\s,;|]+)?([^\s,;|=:：]*)[\s,;|=:：]*(.*)", re.IGNORECASE | re.DOTALL)
# A cell ends at a separator that is not the end of a CHISE entity, or at a space after its regions.
_CELL = re.compile(r"(?:&[^&;\s]+;|[^\t,;|\])]|[\])](?! ))+[\])]?")
_FORM = re.compile(r"\^?(?P<parts>[^$\[(]*)\$?\s*(?:\((?P<sources>.*)\)|\[(?P<regions>.*)\])?")
_AS_A_COMPONENT = re.compile(r"\[.\]")
_PARTS = re.compile(rf"\^?〾?[{''.join(ARITY)}]|[^\x00-\x7f]( [^\x00-\x7f])+$")
_AS_TYPED = str.maketrans("，；、", ",; ")
_HEADERS = (
    ("character", "char", "hanzi", "字", "汉字", "漢字", "字符"),
    ("ids", "parts", "components", "structure", "decomposition", "结构", "結構", "部件", "拆分"),
)
_NOTES = ("*", "@")


class UnusableRow(Exception):
    """Its message is the reason under which the row is counted."""


def table_lines(path: Path, options: FileOptions) -> Iterator[tuple[str, str]]:
    """Each row's place and text, without comments."""
    rows: Iterable[tuple[str, str]]
    if format_of(path, options) in ("csv", "tsv"):
        lines = re.split(r"\r\n|\r|\n", read_text(path, options.encoding))
        # The published tables have no header, and comments and rows of any width.
        if any(_is_header(list(map(squeezed, re.split(r'[\t,;|"]', line)))) for line in lines[:HEADER_SEARCH_ROWS]):
            rows = _table_lines(path, options)
        else:
            rows = ((f"line {number}", line.replace('"', "")) for number, line in enumerate(lines, 1))
    else:
        rows = _table_lines(path, options)
    for place, line in rows:
        if (line := line.strip().strip(",|\ufeff")).strip(";") and not line.startswith(("#", ";;")):
            yield place, line


def _table_lines(path: Path, options: FileOptions) -> Iterator[tuple[str, str]]:
    if not isinstance(table := read_file(path, options), Table):
        raise InputError(f"{path.name}: not a table of characters and their parts")
    headed = Headed.of(table, _is_header)
    if not _is_header(list(map(squeezed, headed.header))):
        return ((row.place, "\t".join(item for cell in row.cells for item in cell)) for row in table.rows)
    character, parts = map(headed.find, _HEADERS)
    rows = (*headed.rows_above, *headed.rows)
    # Parts that are spread over several cells run on under no header.
    unnamed = [at for at in range(max(row.width for row in table.rows)) if not "".join(headed.header[at : at + 1])]
    spread = [parts, *(at for at in unnamed if at > (parts or 0))]
    return (
        (row.place, "\t".join([row.text(character).strip() or "?", *(item for at in spread for item in row.items(at))]))
        for row in rows
    )


def _is_header(cells: list[str]) -> bool:
    return all(set(cells) & set(names) for names in _HEADERS)


def split_row(line: str) -> tuple[str, list[str]]:
    """The character's cell, which comes after any code point, and the other cells without notes."""
    head, rest = _ROW.fullmatch(line.translate(_AS_TYPED)).groups()  # type: ignore[union-attr]
    cells = (cell.strip() for cell in _CELL.findall(rest.partition("\t*")[0]))
    forms = [cell for cell in cells if cell and not cell.startswith(_NOTES)]
    is_reversed = head[:1] in ARITY and len(forms) == 1 and len(forms[0]) == 1
    return (forms[0], [head]) if is_reversed else (head, forms)


def read_row(line: str, region: str) -> tuple[str, Parts]:
    """The character, and the parts of its form in the region with this letter, or else of its first form."""
    character, cells = split_row(line)
    if character == "□":
        raise UnusableRow("a placeholder for the character")
    if len(character) != 1 or character.isascii():
        raise UnusableRow("does not start with a character")
    if not cells:
        raise UnusableRow("no parts")
    if len(cells) > 1 and all(len(cell) == 1 and cell not in (character, "?") for cell in cells):
        cells = [" ".join(cells)]
    forms = [form for cell in cells if (form := _FORM.fullmatch(cell))]
    if not forms:
        raise UnusableRow("malformed sequence")
    written = forms[0]["parts"] if len(forms) == 1 else max(forms, key=lambda form: _fit(form, region))["parts"]
    return character, _checked(written.strip(), character)


def _fit(form: re.Match[str], region: str) -> tuple[bool, bool]:
    regions = _AS_A_COMPONENT.sub("", form["sources"] or "") or form["regions"] or ""
    return region in regions, not (form["sources"] or form["regions"])


def _checked(written: str, character: str) -> Parts:
    parts = split_parts(written)
    if len(parts) > MAX_PARTS:
        raise UnusableRow(f"more than {MAX_PARTS} parts")
    has_no_operator = ARITY.keys().isdisjoint(parts)
    is_list = has_no_operator and len(parts) == len(written.split()) > 0
    if len(parts) > 1 and has_no_operator and not is_list:
        raise UnusableRow("no operator, and no spaces between the parts")
    if not (is_list or is_tree(parts)) or any(len(part) == 1 and part.isascii() for part in parts):
        raise UnusableRow("malformed sequence")
    return (character,) if parts == (UNKNOWN,) else parts


def looks_like_structures(path: Path, options: FileOptions) -> bool:
    """For `knowfuse inspect`: whether many rows give a character's parts, and not, say, its meaning."""
    if path.is_dir() or format_of(path, options) not in ("csv", "tsv", "excel", "json"):
        return False
    rows = [split_row(line) for _, line in islice(table_lines(path, options), ROWS_LOOKED_AT)]
    described = sum(len(head) == 1 and bool(cells and _PARTS.match(cells[0])) for head, cells in rows)
    return 4 * described > len(rows)

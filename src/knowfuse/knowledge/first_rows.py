"""Whether the first row of a table with no known header may still be one."""

from __future__ import annotations

import re

from ..errors import InputError
from .headers import canonical, kind_of
from .records import CHINESE
from .table import Row

_ROWS_COMPARED = 1000
_LONGEST_NAME = 40
_MOST_WORDS = 4
_MOST_CHINESE = 8
_ENDS_A_SENTENCE = tuple(".!。！")
# With `kind_of`'s names, the words that people describe columns by.
_ABOUT_COLUMNS = re.compile(
    r"(condition|diagnosis|item|entry|expression|jargon|label|title|code|mean|what|explained|summary|detail|note|"
    r"preferred|canonical|standard|official|original|main|primary|alternat(iv)?e|variant|alias|synonym|antonym|"
    r"opposite|equivalent|replacement|form|spelling|source|target|column|field)s?"
)


def is_like_a_name(cell: str) -> bool:
    """Whether a column could be called so, as against a text in it."""
    is_short = len(cell) <= _LONGEST_NAME and len(cell.split()) <= _MOST_WORDS
    return is_short and len(CHINESE.findall(cell)) <= _MOST_CHINESE and not is_sentence(cell)


def is_sentence(cell: str) -> bool:
    """Not "No.", which heads row numbers."""
    return cell.strip().endswith(_ENDS_A_SENTENCE) and (" " in cell.strip() or bool(CHINESE.search(cell)))


def may_be_header(rows: list[Row], width: int) -> bool:
    """Whether the first row speaks of columns, or is written otherwise than the rows below it."""
    first, *others = ([row.text(at).strip() for at in range(width)] for row in rows[:_ROWS_COMPARED])
    if not all(first) or any(map(is_sentence, first)):
        return False
    if all(map(_speaks_of_columns, first)):
        return True
    form, forms = _form(first), [_form(cells) for cells in others if all(cells)]
    has_rare_trait = any(10 * sum(each[at] == trait for each in forms) <= len(forms) for at, trait in enumerate(form))
    return len(forms) > 1 and has_rare_trait and 50 * forms.count(form) <= len(forms)


def doubt_about(name: str, first: Row, way_out: str) -> InputError:
    shown = ", ".join(first.text(at)[:30] for at in range(first.width))
    return InputError(f"{name}, {first.place}: ({shown}) may be a header or a row; {way_out}")


def _speaks_of_columns(cell: str) -> bool:
    words = canonical(cell).split()
    return len(words) <= 2 * _MOST_WORDS and any(kind_of(word) or _ABOUT_COLUMNS.fullmatch(word) for word in words)


def _form(cells: list[str]) -> list[bool]:
    return [
        trait
        for cell in cells
        for trait in (cell[0].isupper(), cell.endswith(_ENDS_A_SENTENCE), bool(CHINESE.search(cell)))
    ]

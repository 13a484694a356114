"""Synonyms or antonyms: pairs of words, or a word and its neighbours in each row."""

from __future__ import annotations

import re
from typing import Any

from ...errors import InputError
from ..first_rows import doubt_about, may_be_header
from ..graphs.parts import GraphPart
from ..headed import Headed, clean_cell, squeezed
from ..options import FileOptions
from ..skips import Skips
from . import is_path
from .word_tables import COMMA, NUMBER, word_table

# Not "left right" or "head tail", which may well be antonyms.
_WORD = re.compile(r"(words?|terms?|lemma|w|source|target|neighbou?rs?|词语?)[\dab]?")
_KINDS = {"synonym": re.compile(r"(synonyms?|[同近]义词)\d*"), "antonym": re.compile(r"(antonyms?|反义词)\d*")}
_LABELS = ("relation", "predicate", "label", "type", "score", "weight", "关系")
_IN_A_CELL, _IN_A_LIST = re.compile("[;|；、，]"), re.compile(f"[;|；、，]|{COMMA}")
# A line of the Cilin thesaurus starts with a code, which ends in = for synonyms.
_CILIN = re.compile(r"[A-L][a-z]\d\d[A-Z]\d\d([=#@])")
# From this many rows on, a column with few different values is one of labels.
_TELLING_ROWS = 20


def read_word_list(source: Any, relation: str, options: FileOptions) -> GraphPart:
    """Each row's first word has this relation, "synonym" or "antonym", to each of the others."""
    table = Headed.of(word_table(source, options), _is_header)
    if not table.rows:
        raise InputError(f"{table.name}: there are no rows to read")
    if is_path(source) and not table.header and may_be_header(table.rows, 2):
        way_out = f"put the header 'word' and '{relation}' in its place, or above it if it is a row"
        raise doubt_about(table.name, table.rows[0], way_out)
    columns, skips, triples = _columns(table, relation), Skips(), []
    _refuse_labels(table, columns)
    between = _between_words(table, columns)
    for row in table.rows_above:
        skips.add("above the table", f"{table.name}, {row.place}")
    for row in table.rows:
        cells = (cell for at in columns[1:] for cell in row.items(at))
        word = clean_cell(row.text(columns[0]))
        others = list(filter(None, (clean_cell(each) for cell in cells for each in between.split(cell))))
        if code := _CILIN.fullmatch(word):
            word, *others = others if code[1] == "=" and others else [""]
        if word and others:
            triples += [(word, relation, other, row.place) for other in others]
        else:
            skips.add(f"no {relation}", f"{table.name}, {row.place}")
    if not triples:
        raise InputError(f"{table.name}: no row has two words; put a tab, a comma or a space between them")
    details: dict[str, Any] = {"role": f"{relation}s"}
    if table.header:
        names = ["word", *(f"{relation} {number}" for number in range(1, len(columns)))]
        details |= table.describe({name: at for name, at in zip(names, columns, strict=True) if at < table.width})
    return GraphPart.of_rows(table.name, triples, [], skips=skips, details=details)


def _kind_of(header: str) -> str | None:
    return next((kind for kind, names in {**_KINDS, "word": _WORD}.items() if names.fullmatch(header)), None)


def _is_header(cells: list[str]) -> bool:
    """A line of neighbours may have "word" and "term" among many others."""
    known = sum(bool(_kind_of(cell)) for cell in cells)
    return (known >= 2 and 2 * known >= len(cells)) or (len(cells) >= 3 and cells[1] in _LABELS and cells[0] == "head")


def _columns(table: Headed, relation: str) -> list[int]:
    """The word's, and then its neighbours'. A header that names two columns of words decides, and else all count."""
    kinds, every = [_kind_of(squeezed(name)) for name in table.header], range(max(row.width for row in table.rows))
    if (other := next((kind for kind in kinds if kind in _KINDS and kind != relation), None)) and relation not in kinds:
        raise InputError(f"{table.name}: its header says {other}s, and it was given for {relation}s")
    named = sorted(
        (at for at, kind in enumerate(kinds) if kind in ("word", relation)), key=lambda at: kinds[at] != "word"
    )
    if len(named) < 2:
        return [at for at in every if not other or kinds[at : at + 1] != [other]]
    return [*named, *every[len(kinds) :]] if len(kinds) - 1 in named else named


def _between_words(table: Headed, columns: list[int]) -> re.Pattern[str]:
    """Commas may be part of a name, so only a header in the plural makes them separate."""
    if any(re.search("s$|义词", squeezed(table.header[at])) for at in columns[1:] if at < len(table.header)):
        return _IN_A_LIST
    if not table.header and 2 * sum(", " in cell for cell in table.values(1)) > len(table.rows):
        raise InputError(
            f"{table.name}: most cells of column 2 have commas. If they are lists, put the header 'word' and "
            "'synonyms' above them; if each is one name, 'word1' and 'word2'"
        )
    return _IN_A_CELL


def _refuse_labels(table: Headed, columns: list[int]) -> None:
    """With a column of relations or scores, not every row is a pair that holds."""
    if all(row.width <= 2 for row in table.rows):
        return
    for at in range(max(4, len(table.header))):
        filled = list(filter(None, table.values(at)))
        if len(filled) < 0.9 * len(table.rows):
            continue
        is_named = at < len(table.header) and squeezed(table.header[at]) in _LABELS
        has_few = len(filled) >= _TELLING_ROWS and len(set(filled)) <= min(50, len(filled) // 10)
        has_relations = 2 * sum(_kind_of(squeezed(each)) in _KINDS for each in filled[:1000]) > len(filled[:1000])
        are_no_words = (at and (has_few or has_relations)) or all(map(NUMBER.fullmatch, filled))
        if is_named or (at in columns and are_no_words):
            raise InputError(
                f"{table.name}: column {at + 1} holds labels or numbers, such as {filled[0][:30]!r}, and no words. "
                "Keep the pairs that hold and drop that column or, if the rows are triples, give them to --knowledge"
            )

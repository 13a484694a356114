"""A file of questions for an infused model."""

from __future__ import annotations

from pathlib import Path

from ..errors import InputError
from .headed import Headed
from .headers import kind_of
from .hub_data import local_file
from .layout import as_header
from .options import FileOptions
from .readers import read_file
from .readers.files import read_passages
from .records import clean
from .table import Table

_HEADER_KINDS = {
    "word": ("term",),
    "sentence": ("sentence", "text"),
    "phrase": ("phrase",),
    "text": ("text", "definition", "sentence"),
}


def read_queries(file: str | Path, needs: tuple[str, ...], options: FileOptions) -> dict[str, dict[str, str]]:
    """Each question by its place in the file. `needs` is `("word", "sentence")` or `("text",)`."""
    path = local_file(file, options.dataset_config, "test")
    if needs == ("text",) and path.suffix.lower() == ".txt":
        passages = read_passages(path, options.encoding)
        return {f"{path.name}, text {number}": {"text": text} for number, text in enumerate(passages, 1)}
    table = read_file(path, options)
    if not isinstance(table, Table):
        raise InputError(f"{path.name}: expected a table with a header and a row per question")
    below_titles = Headed.of(table, lambda cells: any(kind_of(cell) in _HEADER_KINDS[needs[0]] for cell in cells))
    header, *rows = table.rows[len(below_titles.rows_above) if below_titles.header else 0 :]
    if not rows:
        raise InputError(f"{path.name}: has a header and no question")
    kinds = [kind_of(name) for name in as_header(header, rows[0].width)]
    columns = {}
    for field in (*needs, "phrase") if "word" in needs else needs:
        if present := [kind for kind in _HEADER_KINDS[field] if kind in kinds]:
            columns[field] = kinds.index(present[0])
        elif field in needs:
            raise InputError(f"{path.name}: no {field!r} column; this model needs: {', '.join(needs)}")
    if overlong := next((row for row in rows if row.width > len(kinds)), None):
        raise InputError(f'{path.name}, {overlong.place}: more cells than the header has; put "quotes" around the text')
    return {
        f"{path.name}, question {number} ({row.place})": {field: clean(row.text(at)) for field, at in columns.items()}
        for number, row in enumerate(rows, 1)
    }

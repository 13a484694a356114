"""A file of questions for an infused model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import InputError
from .headed import Headed, squeezed
from .headers import kind_of
from .hub_data import fetch
from .input_rows import InputRow, InputTable, read_inputs
from .options import FileOptions
from .records import clean
from .table import texts_of

# A question's fields, such as "word" and "sentence".
Query = dict[str, str]
Form = tuple[str, ...]

# The names that a field's column may have besides its own, and then the kinds of header that it may have.
_NAMES = {"text": ("question", "query"), "head": ("subject",), "character": ("char", "字", "汉字")}
_KINDS = {
    "word": ("term",),
    "sentence": ("sentence", "text"),
    "phrase": ("phrase",),
    "text": ("text", "definition", "sentence"),
    "head": ("entity",),
    "relation": ("category",),
}
_OPTIONAL = {"word": ("phrase",)}
_TEXTS = ("text", "sentence")


def read_queries(
    file: str | Path, forms: Sequence[Form], options: FileOptions, text_column: str | None = None
) -> Iterator[tuple[InputRow, Query]]:
    """Each row and its question, in the first of the model's `forms` that the file has the columns of."""
    fields = {field for form in forms for field in form}

    def is_header(cells: list[str]) -> bool:
        is_named = text_column is not None and squeezed(text_column) in cells
        return is_named or any(_column_of(field, cells, by_kind=True) for field in fields)

    for source in fetch([file], options.dataset_config, "test").sources:
        table = read_inputs(Path(source).expanduser(), options, is_header, only_texts=("text",) in forms)
        columns = _columns(table, forms, text_column)
        for row in table.rows:
            query = {field: clean(" ".join(texts_of(row.cells.get(name)))) for field, name in columns.items()}
            empty = [field for field in query if field in fields and not query[field]]
            row.error = row.error or (f"empty {empty[0]}" if empty else "")
            yield row, query


def _columns(table: InputTable, forms: Sequence[Form], text_column: str | None) -> dict[str, str]:
    header, named = table.header, {}
    if text_column is not None:
        named = dict.fromkeys(_TEXTS, header[Headed(table.name, header, [], []).named_by("text_column", text_column)])
    for by_kind in (False, True):
        for form in forms:
            found = {field: named.get(field) or _column_of(field, header, by_kind) for field in form}
            if all(found.values()):
                found |= {field: _column_of(field, header, by_kind=True) for field in _OPTIONAL.get(form[0], ())}
                return {field: name for field, name in found.items() if name}
    wanted = ", or ".join(" and ".join(map(repr, form)) for form in forms)
    hint = "; --text_column names another for the text" if any(set(form) & set(_TEXTS) for form in forms) else ""
    raise InputError(f"{table.name}: this model needs a header with {wanted}{hint}")


def _column_of(field: str, header: list[str], by_kind: bool) -> str | None:
    by_name = [name for wanted in (field, *_NAMES.get(field, ())) for name in header if squeezed(name) == wanted]
    alike = [name for kind in _KINDS.get(field, ()) for name in header if by_kind and kind_of(name) == kind]
    return next(iter(by_name + alike), None)

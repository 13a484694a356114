"""A list of standard terms: one per line, or a table such as ICD-10's with a code and a name."""

from __future__ import annotations

import re
from pathlib import Path

from ...errors import InputError
from ...knowledge.first_rows import doubt_about, may_be_header
from ...knowledge.headed import Headed
from ...knowledge.options import FileOptions
from ...knowledge.readers import format_of, read_file
from ...knowledge.readers.files import read_passages, read_text
from ...knowledge.table import Table

_HEADERS = ("term", "name", "terms", "standardterm", "标准词", "术语", "名称", "疾病名称")
_DIGIT = re.compile(r"\d")


def read_terms(path: Path, encoding: str | None = None) -> list[str]:
    options = FileOptions(encoding=encoding)
    is_text = format_of(path, options) == "csv" and not {".csv", ".psv"} & set(path.suffixes)
    if is_text and "\t" not in read_text(path, encoding):
        return read_passages(path, encoding)
    if not isinstance(table := read_file(path, options), Table):
        raise InputError(f"--terms_file: {path.name} is neither a table nor a list of terms")
    headed = Headed.of(table, lambda cells: bool(set(cells) & set(_HEADERS)))
    if (named := headed.find(_HEADERS)) is not None:
        return headed.values(named)
    if may_be_header(headed.rows, headed.width):
        raise doubt_about(path.name, headed.rows[0], "head the terms with 'term'")
    columns = [headed.values(at) for at in range(headed.width)]
    not_codes = [values for values in columns if 2 * sum(bool(_DIGIT.search(each)) for each in values) < len(values)]
    if len(names := not_codes or columns) > 1:
        raise InputError(f"--terms_file: cannot tell which column of {path.name} has the terms; head it with 'term'")
    return names[0]

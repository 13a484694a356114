"""A list of standard terms: one per line, or a table such as ICD-10's with a code and a name."""

from __future__ import annotations

import re
from pathlib import Path

from ...errors import InputError
from ...knowledge.headed import Headed
from ...knowledge.options import FileOptions
from ...knowledge.readers import format_of, read_file
from ...knowledge.readers.files import read_passages, read_text
from ...knowledge.table import Table

_HEADERS = ("term", "name", "terms", "standardterm", "标准词", "术语", "名称", "疾病名称")
_DIGIT = re.compile(r"\d")


def read_terms(path: Path) -> list[str]:
    options = FileOptions()
    if format_of(path, options) == "csv" and not {".csv", ".psv"} & set(path.suffixes) and "\t" not in read_text(path):
        return read_passages(path)
    if not isinstance(table := read_file(path, options), Table):
        raise InputError(f"--terms_file: {path.name} is neither a table nor a list of terms")
    headed = Headed.of(table, lambda cells: bool(set(cells) & set(_HEADERS)))
    if (named := headed.find(_HEADERS)) is not None:
        return headed.values(named)
    columns = [headed.values(at) for at in range(headed.width)]
    not_codes = [values for values in columns if 2 * sum(bool(_DIGIT.search(each)) for each in values) < len(values)]
    if len(names := not_codes or columns) > 1:
        raise InputError(f"--terms_file: cannot tell which column of {path.name} has the terms; head it with 'term'")
    return names[0]

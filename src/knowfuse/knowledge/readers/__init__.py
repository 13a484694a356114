"""One module per format. A new format is one reader and its line in `FORMATS`."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..entries import read_table
from ..options import FileOptions, LexiconOptions
from ..records import Reading
from ..table import Table
from .delimited import read_delimited
from .excel import read_excel
from .files import DECOMPRESSORS
from .frames import read_frame
from .json_records import read_json
from .obo import read_obo
from .parquet import read_parquet
from .wordnet import read_wordnet, wordnet_files

Reader = Callable[[Path, FileOptions], Table | Reading]

FORMATS: dict[str, tuple[Reader, tuple[str, ...]]] = {
    "csv": (read_delimited, (".csv", ".txt", ".psv")),
    "tsv": (read_delimited, (".tsv", ".tab")),
    "excel": (read_excel, (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")),
    "json": (read_json, (".json", ".jsonl", ".ndjson")),
    "parquet": (read_parquet, (".parquet", ".pq")),
    "obo": (read_obo, (".obo",)),
    "wordnet": (read_wordnet, (".noun", ".verb", ".adj", ".adv")),
}


def read_source(source: Any, options: LexiconOptions) -> tuple[str, Reading]:
    """Returns the source's name, without its folder since reports get published, and its entries."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        name, content = path.name, read_file(path, options)
    else:
        name, content = type(source).__name__, read_frame(source)
    return name, read_table(content, options) if isinstance(content, Table) else content


def read_file(path: Path, options: FileOptions) -> Table | Reading:
    if not path.exists():
        raise InputError(f"{path}: no such file")
    file_format = options.file_format or _format_of(path)
    if file_format not in FORMATS:
        raise InputError(f"--file_format: {file_format!r} is not one of {', '.join(FORMATS)}")
    return FORMATS[file_format][0](path, options)


def _format_of(path: Path) -> str:
    if path.is_dir():
        if wordnet_files(path):
            return "wordnet"
        raise InputError(f"{path}: a folder, and not WordNet's; name the files in it")
    suffixes = [suffix.lower() for suffix in path.suffixes if suffix.lower() not in (*DECOMPRESSORS, ".bak")]
    for name, (_, endings) in FORMATS.items():
        if (suffixes or [".txt"])[-1] in endings:
            return name
    raise InputError(f"{path.name}: unknown kind of file; give --file_format, one of {', '.join(FORMATS)}")

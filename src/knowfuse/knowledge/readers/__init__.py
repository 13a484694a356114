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
from .delimited import TAB_SUFFIXES, read_delimited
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
    "tsv": (read_delimited, TAB_SUFFIXES),
    "excel": (read_excel, (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")),
    "json": (read_json, (".json", ".jsonl", ".ndjson")),
    "parquet": (read_parquet, (".parquet", ".pq")),
    "obo": (read_obo, (".obo",)),
    "wordnet": (read_wordnet, (".noun", ".verb", ".adj", ".adv")),
}
# Graphs that are no tables. `graphs/files.py` has their readers.
GRAPH_FORMATS = {"ntriples": (".nt",), "turtle": (".ttl",), "umls": (".rrf",)}
_ENDINGS = {name: endings for name, (_, endings) in FORMATS.items()} | GRAPH_FORMATS


def read_source(source: Any, options: LexiconOptions, is_alone: bool) -> tuple[str, Reading]:
    """Returns the source's name, without its folder since reports get published, and its entries."""
    if is_path(source):
        path = Path(source).expanduser()
        name, content = path.name, read_file(path, options)
    else:
        name, content = type(source).__name__, read_frame(source)
    return name, read_table(content, options, is_alone) if isinstance(content, Table) else content


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def read_file(path: Path, options: FileOptions) -> Table | Reading:
    if (file_format := format_of(path, options)) in GRAPH_FORMATS:
        raise InputError(f"{path.name}: holds a graph, which is for --method adapter_fusion or objectives")
    return FORMATS[file_format][0](path, options)


def format_of(path: Path, options: FileOptions) -> str:
    if not path.exists():
        raise InputError(f"{path}: no such file")
    file_format = options.file_format or format_by_name(path)
    if not file_format and path.is_dir():
        raise InputError(f"{path}: a folder, and not WordNet's; name the files in it")
    if not file_format:
        raise InputError(f"{path.name}: unknown kind of file; give --file_format, one of {', '.join(_ENDINGS)}")
    if file_format not in _ENDINGS:
        raise InputError(f"--file_format: {file_format!r} is not one of {', '.join(_ENDINGS)}")
    return file_format


def format_by_name(path: Path) -> str | None:
    if path.is_dir():
        return "wordnet" if wordnet_files(path) else None
    suffixes = [suffix.lower() for suffix in path.suffixes if suffix.lower() not in (*DECOMPRESSORS, ".bak")]
    return next((name for name, endings in _ENDINGS.items() if (suffixes or [".txt"])[-1] in endings), None)

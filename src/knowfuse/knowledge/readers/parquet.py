"""Parquet."""

from __future__ import annotations

from pathlib import Path

from ...errors import InputError
from ..limits import check_value
from ..options import FileOptions
from ..table import Table
from .files import read_bytes
from .frames import numbered, with_label_names


def read_parquet(path: Path, options: FileOptions) -> Table:
    # Imported here to keep the other formats quick to start.
    import pyarrow
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(read_bytes(path))).read()
        records = table.to_pylist()
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{path.name}: not a readable Parquet file: {error}") from error
    check_value(records, path.name)
    if b"ClassLabel" in (table.schema.metadata or {}).get(b"huggingface", b""):
        from datasets import Features

        records = with_label_names(records, Features.from_arrow_schema(table.schema))
    return Table.of_mappings(path.name, numbered(records))

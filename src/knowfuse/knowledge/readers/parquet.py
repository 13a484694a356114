"""Parquet."""

from __future__ import annotations

from pathlib import Path

from ...errors import InputError
from ..options import FileOptions
from ..table import Table
from .files import read_bytes
from .frames import numbered


def read_parquet(path: Path, options: FileOptions) -> Table:
    # Imported here to keep the other formats quick to start.
    import pyarrow
    import pyarrow.parquet

    try:
        records = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(read_bytes(path))).read().to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path.name}: not a readable Parquet file: {error}") from error
    return Table.of_mappings(path.name, numbered(records))

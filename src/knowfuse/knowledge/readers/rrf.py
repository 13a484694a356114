"""UMLS's Rich Release Format: cells that end in `|`, with no header and no quoting, read in blocks."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv

from ...errors import InputError

COLUMNS = {
    "MRCONSO": "CUI LAT TS LUI STT SUI ISPREF AUI SAUI SCUI SDUI SAB TTY CODE STR SRL SUPPRESS CVF",
    "MRREL": "CUI1 AUI1 STYPE1 REL CUI2 AUI2 STYPE2 RELA RUI SRUI SAB SL RG DIR SUPPRESS CVF",
    "MRSTY": "CUI TUI STN STY ATUI CVF",
}
BLOCK_BYTES = 32 << 20


def find_rrf(folder: Path, table: str) -> Path | None:
    names = (f"{table}.rrf".lower(), f"{table}.rrf.gz".lower())
    return next((file for file in sorted(folder.iterdir()) if file.name.lower() in names), None)


def read_rrf(path: Path, table: str, columns: list[str], encoding: str | None = None) -> Iterator[pa.RecordBatch]:
    names = [*COLUMNS[table].split(), "after the last bar"]
    broken: list[Any] = []

    def note(row: Any) -> str:
        broken.append(row)
        return "error"

    try:
        reader = pyarrow.csv.open_csv(
            path,
            # With threads, pyarrow does not know the number of a broken line.
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=BLOCK_BYTES, column_names=names, encoding=encoding or "utf8"
            ),
            pyarrow.csv.ParseOptions(delimiter="|", quote_char=False, invalid_row_handler=note),
            pyarrow.csv.ConvertOptions(include_columns=columns, column_types=dict.fromkeys(columns, pa.string())),
        )
        # The next block is parsed while the caller works on this one.
        with ThreadPoolExecutor(1) as thread:
            ahead = thread.submit(next, reader, None)
            while (batch := ahead.result()) is not None:
                ahead = thread.submit(next, reader, None)
                yield batch
    except (pa.ArrowException, OSError, LookupError, UnicodeError) as error:
        if not broken:
            raise InputError(f"{path.name}: cannot be read: {error}") from error
        row = broken[0]
        raise InputError(
            f"{path.name}, line {row.number}: {row.actual_columns - 1} cells end in '|' where {table} has "
            f"{len(names) - 1}; was the file cut off?"
        ) from error

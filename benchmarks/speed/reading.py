"""Reading a made-up UMLS into a `Graph`, beside pyarrow only parsing its `MRREL`."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

import knowfuse

from .timing import Setup, seconds

ROWS, CONCEPTS, RELATIONS, ROWS_PER_WRITE = 10_000_000, 300_000, 200, 1_000_000


def run(setup: Setup) -> None:
    folder = write_umls(setup.scratch / "umls", setup.count(CONCEPTS), setup.count(ROWS))
    options = (
        pyarrow.csv.ReadOptions(autogenerate_column_names=True),
        pyarrow.csv.ParseOptions(delimiter="|", quote_char=False),
    )
    setup.compare(
        "reading MRREL",
        lambda number: seconds(knowfuse.Graph.load, folder),
        lambda number: seconds(pyarrow.csv.read_csv, folder / "MRREL.RRF", *options),
    )


def write_umls(folder: Path, concepts: int, rows: int) -> Path:
    """As in a release, rows are in the order of their first concept."""
    random, ids = np.random.default_rng(0), pa.array([f"C{number:07}" for number in range(concepts)])
    relations = pa.array([f"has_relation_{number}" for number in range(RELATIONS)])
    folder.mkdir()
    with (folder / "MRCONSO.RRF").open("wb") as file:
        file.write(_lines(ids, "|ENG|P|L0000001|PF|S0000001|Y|A0000001||||MSH|PT|1|name of ", ids, "|0|N||"))
    with (folder / "MRREL.RRF").open("wb") as file:
        for start in range(0, rows, ROWS_PER_WRITE):
            numbers = np.arange(start, min(start + ROWS_PER_WRITE, rows))
            first, second = ids.take(numbers * concepts // rows), ids.take(random.integers(concepts, size=len(numbers)))
            relation = relations.take(random.integers(RELATIONS, size=len(numbers)))
            file.write(
                _lines(first, "|A0000001|AUI|RO|", second, "|A0000002|AUI|", relation, "|R00000001||MSH|MSH|||N||")
            )
    return folder


def _lines(*pieces: pa.Array | str) -> bytes:
    return "".join(pc.binary_join_element_wise(*pieces, "\n", "").to_pylist()).encode()

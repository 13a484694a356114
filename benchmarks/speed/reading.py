"""Reading a made-up UMLS into a `Graph`, beside pyarrow only parsing its `MRREL`; and what the commands import."""

from __future__ import annotations

import re
import subprocess
import sys

import pyarrow.csv

import knowfuse

from ..made_up import write_senses, write_umls
from ..stages import in_new_process
from .timing import Setup, seconds

ROWS, CONCEPTS = 10_000_000, 300_000


def umls(setup: Setup) -> None:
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
    print(f"reading MRREL: a process's peak is {in_new_process('read_graph', folder)[0].peak / 1e9:.2f} GB")


def start(setup: Setup) -> None:
    for words in (["--help"], ["inspect", str(write_senses(setup.scratch / "senses.tsv", 30))]):
        command = [sys.executable, "-X", "importtime", "-m", "knowfuse", *words]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        print(f"knowfuse {words[0]}: imports {'torch' if re.search(r'[|] +torch$', imports, re.M) else 'no torch'}")

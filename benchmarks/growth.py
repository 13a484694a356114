"""Time and memory before training, at the usual size and at ten times that. docs/performance.md has the method."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import made_up
from .stages import Cost, in_new_process

TRIPLES_PER_CONCEPT = 10


def umls(folder: Path, concepts: int, model: str) -> list[Cost]:
    return in_new_process("umls", made_up.write_umls(folder / "umls", concepts, TRIPLES_PER_CONCEPT * concepts), model)


def triples(folder: Path, rows: int, model: str) -> list[Cost]:
    return in_new_process("read_graph", made_up.write_triples(folder / "triples.tsv", rows))


def senses(folder: Path, rows: int, model: str) -> list[Cost]:
    return in_new_process("senses", made_up.write_senses(folder / "senses.tsv", rows), model)


def corpus(folder: Path, documents: int, model: str) -> list[Cost]:
    return in_new_process("corpus", made_up.write_corpus(folder / "corpus.tsv", documents), model)


def tails(folder: Path, count: int, model: str) -> list[Cost]:
    return in_new_process("tails", count)


USUAL: dict[Callable[[Path, int, str], list[Cost]], int] = {
    umls: 300_000,
    triples: 100_000,
    senses: 20_000,
    corpus: 100_000,
    tails: 14_000,
}


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[work.__name__ for work in USUAL])
    parser.add_argument("--size", type=float, default=1.0, help="Scales the usual sizes.")
    flags = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as scratch:
        model = made_up.write_bert(Path(scratch, "bert"), layers=1, width=64)
        for work, usual in USUAL.items():
            if work.__name__ in (flags.only or [work.__name__]):
                sizes = [round(times * flags.size * usual) for times in (1, 10)]
                small, large = (work(Path(tempfile.mkdtemp(dir=scratch)), size, model) for size in sizes)
                for one, ten in zip(small, large, strict=True):
                    print(
                        f"{one.stage}: {one.seconds:.1f} s and {one.added / 1e6:,.0f} MB at {sizes[0]:,}; "
                        f"{ten.seconds:.1f} s and {ten.added / 1e6:,.0f} MB at {sizes[1]:,}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()

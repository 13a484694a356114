from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import torch
import transformers

from . import __doc__, masked, pipeline, reading
from .timing import Setup


def fusion(setup: Setup) -> None:
    # Imported here since only these pairs need the `adapters` extra.
    from .fusion import run

    run(setup)


def adapter(setup: Setup) -> None:
    from .adapter import run

    run(setup)


WORK = {
    "fusion": fusion,
    "adapter": adapter,
    "long_answer": masked.long_answer,
    "structure": masked.structure,
    "pipeline": pipeline.run,
    "umls": reading.umls,
    "start": reading.start,
}
NEED_ADAPTERS = ("fusion", "adapter")


def run(setup: Setup, names: list[str]) -> None:
    machine = torch.cuda.get_device_name() if setup.device == "cuda" else f"{torch.get_num_threads()} threads"
    print(f"torch {torch.__version__}, transformers {transformers.__version__}, {machine}, {setup.precision}")
    for name in names:
        WORK[name](setup)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder with the data sets that docs/performance.md lists.")
    parser.add_argument("--only", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--english", default="google-bert/bert-base-uncased")
    parser.add_argument("--chinese", default="google-bert/bert-base-chinese")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--size", type=float, default=1.0, help="Scales the work of a round.")
    flags = parser.parse_args(argv)
    transformers.logging.set_verbosity_error()
    with tempfile.TemporaryDirectory() as scratch:
        run(Setup(flags.data, flags.english, flags.chinese, flags.rounds, flags.size, Path(scratch)), flags.only)


if __name__ == "__main__":
    main()

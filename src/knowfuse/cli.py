"""The `knowfuse` command. Each subcommand is a module in `commands`, imported only when it runs."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from . import __version__
from .commands.parsing import Parser
from .errors import InputError
from .faults import Stopped, explaining_faults

COMMANDS = {
    "infuse": "put knowledge into a pretrained encoder, and report whether it took",
    "inspect": "show what is read from knowledge or a task, and how a graph splits",
    "finetune": "train a model on a task, and score it",
    "compare": "show whether the knowledge helps a task, against controls and over seeds",
    "predict": "ask an infused or a fine-tuned model",
    "explain": "show which entities and facts, or which adapters, a model uses",
    "edit": "add, change or remove the facts that a model carries, with no training",
    "join": "add adapters of the `adapters` library to a fusion",
    "export": "write a checkpoint as a stock BERT, or for the `adapters` library",
    "vectors": "make static vectors of words and entities that know a lexicon or a graph",
    "publish": "check a model, and upload it to the Hugging Face Hub",
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser(
        prog="knowfuse",
        usage="knowfuse COMMAND [--help] ...",
        description="commands:\n" + "\n".join(f"  {name:10}{summary}" for name, summary in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"knowfuse {__version__}")
    parser.add_argument("command", choices=COMMANDS, help=argparse.SUPPRESS)
    argv = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        command = parser.parse_args(argv[:1] or ["--help"]).command
        with explaining_faults():
            import_module(f".commands.{command}", __package__).run(argv[1:])
    except InputError as error:
        print("knowfuse: error:", *str(error).split(), file=sys.stderr)
        return 2
    except Stopped as stop:
        print(f"\nknowfuse: {stop}", file=sys.stderr)
        return stop.exit_status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has seen enough, as `head` does. Python would fail once more when it flushes at the end.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0

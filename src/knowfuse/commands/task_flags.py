"""Flags that name a task's files, or give one row of it."""

from __future__ import annotations

import argparse
from dataclasses import fields
from typing import Any

from ..tasks.options import TaskOptions


def add_task_files(parser: argparse.ArgumentParser, required: bool) -> None:
    files: dict[str, Any] = {"nargs": "+", "metavar": "FILE"}
    parser.add_argument("--train_file", required=required, help="A task's labelled rows.", **files)
    parser.add_argument("--validation_file", help="Chooses the epoch. Default: a share of the training rows.", **files)
    parser.add_argument("--test_file", help="Scored once, with the chosen weights.", **files)


def add_question_flags(asked: Any, parser: argparse.ArgumentParser) -> None:
    """`asked` is the parser's group of flags that exclude each other."""
    asked.add_argument("--question", help="a question for a fine-tuned model")
    parser.add_argument("--context", "--pair", default="", help="the question's passage, or a pair's second text")
    parser.add_argument(
        "--options", nargs="+", default=[], metavar="X", help="the answers to choose from, each in quotes"
    )


def add_column_flags(parser: argparse.ArgumentParser) -> None:
    for role in ("text", "pair", "label"):
        parser.add_argument(f"--{role}_column", metavar="X", help="its name or number. Default: as in training")


def task_options(flags: argparse.Namespace) -> dict[str, Any]:
    """Those that the command has flags for."""
    return {each.name: getattr(flags, each.name) for each in fields(TaskOptions) if each.name in flags}

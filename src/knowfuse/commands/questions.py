"""A question for a fine-tuned model, given by flags."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from ..knowledge.records import clean

if TYPE_CHECKING:
    from ..tasks.questions import Question


def add_question_flags(asked: Any, parser: argparse.ArgumentParser) -> None:
    """`asked` is the parser's group of flags that exclude each other."""
    asked.add_argument("--question", help="a question for a fine-tuned model")
    parser.add_argument("--context", default="", help="the passage that the question is about")
    parser.add_argument(
        "--options", nargs="+", default=[], metavar="X", help="the answers to choose from, each in quotes"
    )


def question_of(flags: argparse.Namespace) -> Question:
    from ..tasks.questions import Question

    return Question("the question", clean(flags.question), clean(flags.context), tuple(map(clean, flags.options)))

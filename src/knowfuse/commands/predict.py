"""What can be asked follows from the checkpoint. Its code is imported only once the flags have been checked."""

from __future__ import annotations

import argparse
from contextlib import nullcontext
from pathlib import Path

from ..errors import InputError
from ..knowledge.options import FileOptions
from ..knowledge.output_rows import writer_for
from ..training.output import new_files
from . import answerers, predict_output
from .parsing import Parser
from .task_flags import add_column_flags, add_question_flags


def run(argv: list[str]) -> None:
    parser = Parser(prog="knowfuse predict", description="Ask an infused or a fine-tuned model.")
    parser.add_argument("checkpoint", help="the folder that `knowfuse infuse` or `knowfuse finetune` wrote")
    asked = parser.add_mutually_exclusive_group(required=True)
    asked.add_argument("--word", help="the word whose senses to rank; goes with --sentence")
    asked.add_argument("--text", help="the text to label, whose entities to rank, or whose [MASK] to fill")
    asked.add_argument("--character", help="the Chinese character whose parts and nearest characters to show")
    asked.add_argument("--head", help="the graph's entity whose tails to rank; goes with --relation")
    asked.add_argument(
        "--input_file", help="many questions: a table with these flags as columns, a task's file, or a .txt of texts"
    )
    add_question_flags(asked, parser)
    parser.add_argument("--relation", help="the relation, in the graph's words")
    parser.add_argument("--sentence", help="the sentence in which the word occurs")
    parser.add_argument("--phrase", help="the phrase that holds the word, if the word occurs twice")
    for name in ("senses", "entities", "categories"):
        parser.add_argument(f"--{name}", nargs="+", metavar="X", help=f"rank these {name}, and not the infused ones")
    parser.add_argument("--top_k", type=int, default=5, help="answers to show (default: 5)")
    parser.add_argument(
        "--output_file", type=Path, help="a new .csv, .tsv, .jsonl or .parquet for --input_file's answers"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object per question")
    parser.add_options(FileOptions)
    add_column_flags(parser)
    flags = parser.parse_args(argv)
    if flags.top_k < 1:
        raise InputError("--top_k must be at least 1")

    if flags.output_file:
        if not flags.input_file:
            raise InputError("--output_file goes with --input_file")
        writer_for(flags.output_file)
    with new_files(flags.output_file) if flags.output_file else nullcontext():
        _answer(flags)


def _answer(flags: argparse.Namespace) -> None:
    from .runtime import quiet_libraries

    quiet_libraries()
    answerer = _answerer_class(flags)(flags)
    if not flags.input_file:
        predict_output.print_one(answerer, *answerer.of_flags())
    elif flags.output_file:
        predict_output.write_all(answerer, list(answerer.of_file()), flags.output_file)
    else:
        predict_output.print_all(answerer, list(answerer.of_file()))


def _answerer_class(flags: argparse.Namespace) -> type[answerers.Answerer]:
    from ..training.loading import read_config

    config = read_config(flags.checkpoint)
    if config.get("knowfuse_task"):
        from .predict_task import Labels

        return Labels
    if "fact_memory" in config.get("mechanisms", ()):
        return answerers.Facts
    methods = [each["method"] for each in config.get("knowfuse_infusions", [])]
    if methods[-1:] in (["objectives"], ["entities"]):
        return answerers.Tails if "adapter_fusion" in methods and _asks_for_tails(flags) else answerers.Masks
    by_type = {"knowfuse-adapter-fusion": answerers.Tails, "knowfuse-structure": answerers.Characters}
    return by_type.get(config.get("model_type", ""), answerers.LongAnswers)


def _asks_for_tails(flags: argparse.Namespace) -> bool:
    """Of a model that can also fill masks."""
    if not flags.input_file:
        return bool(flags.head)
    _, query = next(answerers.queries_in(flags, [*answerers.Masks.forms, *answerers.Tails.forms]))
    return "head" in query

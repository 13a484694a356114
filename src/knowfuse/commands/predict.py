"""What can be asked follows from the checkpoint. Its code is imported only once the flags have been checked."""

from __future__ import annotations

import argparse
from typing import Any

from ..errors import InputError
from ..knowledge.options import FileOptions
from ..knowledge.queries import read_queries
from ..tasks.options import TaskOptions
from . import carried_knowledge
from .display import print_json, print_table, say
from .parsing import Parser, values_for
from .task_flags import add_column_flags, add_question_flags, task_options


def run(argv: list[str]) -> None:
    parser = Parser(prog="knowfuse predict", description="Ask an infused or a fine-tuned model.")
    parser.add_argument("checkpoint", help="the folder that `knowfuse infuse` or `knowfuse finetune` wrote")
    asked = parser.add_mutually_exclusive_group(required=True)
    asked.add_argument("--word", help="the word whose senses to rank; goes with --sentence")
    asked.add_argument("--text", help="the text to label, whose entities to rank, or whose [MASK] to fill")
    asked.add_argument("--character", help="the Chinese character whose parts and nearest characters to show")
    asked.add_argument("--head", help="the graph's entity whose tails to rank; goes with --relation")
    asked.add_argument(
        "--input_file", help="many questions: a table with a header, or a task's file; for --text, also a .txt"
    )
    add_question_flags(asked, parser)
    parser.add_argument("--relation", help="the relation, in the graph's words")
    parser.add_argument("--sentence", help="the sentence in which the word occurs")
    parser.add_argument("--phrase", help="the phrase that holds the word, if the word occurs twice")
    for name in ("senses", "entities", "categories"):
        parser.add_argument(f"--{name}", nargs="+", metavar="X", help=f"rank these {name}, and not the infused ones")
    parser.add_argument("--top_k", type=int, default=5, help="answers to show (default: 5)")
    parser.add_argument("--json", action="store_true", help="print one JSON object per question")
    parser.add_options(FileOptions)
    add_column_flags(parser)
    flags = parser.parse_args(argv)
    if flags.top_k < 1:
        raise InputError("--top_k must be at least 1")

    from ..training.loading import read_config
    from .runtime import quiet_libraries

    quiet_libraries()
    config = read_config(flags.checkpoint)
    if config.get("knowfuse_task"):
        from .predict_task import label_rows

        label_rows(flags, TaskOptions(**task_options(flags)))
    elif "fact_memory" in config.get("mechanisms", ()):
        carried_knowledge.answer(flags)
    else:
        methods = [each["method"] for each in config.get("knowfuse_infusions", [])]
        only_fills = methods[-1:] in (["objectives"], ["entities"]) and not (flags.head and "adapter_fusion" in methods)
        ask = _fill_masks if only_fills else _BY_MODEL_TYPE.get(config.get("model_type"), _rank_answers)
        ask(flags, FileOptions(**values_for(FileOptions, flags)))


def _rank_tails(flags: argparse.Namespace, options: FileOptions) -> None:
    from ..methods.adapter_fusion import rank_tails

    if not (flags.head and flags.relation):
        raise InputError(f"{flags.checkpoint}: this model needs --head and --relation; for --question, fine-tune it")
    query = {"head": flags.head, "relation": flags.relation}
    tails = rank_tails(flags.checkpoint, top_k=flags.top_k, **query)
    if flags.json:
        print_json({**query, "tails": tails})
    else:
        _print_ranked(query, {f"tail, by the adapter {group!r}": ranked for group, ranked in tails.items()})


def _rank_answers(flags: argparse.Namespace, options: FileOptions) -> None:
    from ..methods.long_answer.prediction import Predictor

    predictor = Predictor(flags.checkpoint)
    if flags.input_file:
        queries = read_queries(flags.input_file, predictor.needs, options)
    elif not all(getattr(flags, name) for name in predictor.needs):
        raise InputError(
            f"{flags.checkpoint}: this model needs " + " and ".join(f"--{name}" for name in predictor.needs)
        )
    else:
        given = {name: getattr(flags, name) for name in ("word", "sentence", "phrase", "text")}
        queries = {flags.checkpoint: {name: value for name, value in given.items() if value is not None}}
    candidates = {"senses": flags.senses, "entities": flags.entities, "categories": flags.categories}
    for query, answers in zip(queries.values(), predictor.rank(queries, flags.top_k, **candidates), strict=True):
        if flags.json:
            print_json({**query, **answers})
        else:
            _print_ranked(query, answers)


def _fill_masks(flags: argparse.Namespace, options: FileOptions) -> None:
    from ..methods.filling import fill_masks

    if not flags.text:
        raise InputError(f"{flags.checkpoint}: this model needs --text with a [MASK]; for a task, fine-tune it")
    masks = fill_masks(flags.checkpoint, flags.text, flags.top_k)
    if flags.json:
        return print_json({"text": flags.text, "masks": masks})
    return _print_ranked({"text": flags.text}, {f"mask {at}": ranked for at, ranked in enumerate(masks, 1)})


def _ask_characters(flags: argparse.Namespace, options: FileOptions) -> None:
    from ..methods.structure.prediction import describe_character

    if not (flags.character or flags.text):
        raise InputError(f"{flags.checkpoint}: this model needs --character, or --text with a [MASK]")
    if flags.text:
        return _fill_masks(flags, options)
    about = describe_character(flags.checkpoint, flags.character, flags.top_k)
    if flags.json:
        return print_json(about)
    say(f"{about['character']} = {' '.join(about['parts'])} ({about['embedding']} embedding)")
    rows = ([each["label"], " ".join(each["parts"]), f"{each['score']:.3f}"] for each in about["nearest"])
    return print_table(["nearest", "parts", "cosine"], rows, numbers_from=2)


_BY_MODEL_TYPE: dict[Any, Any] = {"knowfuse-adapter-fusion": _rank_tails, "knowfuse-structure": _ask_characters}


def _print_ranked(query: dict[str, str], answers: dict[str, list[dict[str, Any]]]) -> None:
    say(" | ".join(query.values()))
    for title, ranked in answers.items():
        print_table(
            [title, "probability"], ([each["label"], f"{each['score']:.3f}"] for each in ranked), numbers_from=1
        )

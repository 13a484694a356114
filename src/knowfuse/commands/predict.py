from __future__ import annotations

from ..errors import InputError
from ..knowledge.options import FileOptions
from ..knowledge.queries import read_queries
from .display import print_json, print_table, say
from .parsing import Parser, values_for


def run(argv: list[str]) -> None:
    parser = Parser(prog="knowfuse predict", description="Rank a word's senses, or a text's entities and categories.")
    parser.add_argument("checkpoint", help="the folder that `knowfuse infuse` wrote")
    asked = parser.add_mutually_exclusive_group(required=True)
    asked.add_argument("--word", help="the word whose senses to rank; goes with --sentence")
    asked.add_argument("--text", help="the text whose entities and categories to rank")
    asked.add_argument(
        "--input_file", help="many questions: a table with word and sentence, or text; or lines in a .txt"
    )
    parser.add_argument("--sentence", help="the sentence in which the word occurs")
    parser.add_argument("--phrase", help="the phrase that holds the word, if the word occurs twice")
    for name in ("senses", "entities", "categories"):
        parser.add_argument(f"--{name}", nargs="+", metavar="X", help=f"rank these {name}, and not the infused ones")
    parser.add_argument("--top_k", type=int, default=5, help="answers to show (default: 5)")
    parser.add_argument("--json", action="store_true", help="print one JSON object per question")
    parser.add_options(FileOptions)
    flags = parser.parse_args(argv)
    if flags.top_k < 1:
        raise InputError("--top_k must be at least 1")

    from ..methods.long_answer.prediction import Predictor
    from .runtime import quiet_libraries

    quiet_libraries()
    predictor = Predictor(flags.checkpoint)
    if flags.input_file:
        queries = read_queries(flags.input_file, predictor.needs, FileOptions(**values_for(FileOptions, flags)))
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
            continue
        say(" | ".join(query.values()))
        for slot, ranked in answers.items():
            print_table(
                [slot, "probability"], ([each["label"], f"{each['score']:.3f}"] for each in ranked), numbers_from=1
            )

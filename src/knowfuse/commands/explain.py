from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..knowledge.options import FileOptions
from . import carried_knowledge
from .display import print_json, print_table, say
from .parsing import Parser
from .task_flags import add_column_flags, add_question_flags, task_options


def run(argv: list[str]) -> None:
    parser = Parser(prog="knowfuse explain", description="Show which knowledge a model uses.")
    parser.add_argument("checkpoint", help="a model of --method entities, or fine-tuned graph adapters")
    asked = parser.add_mutually_exclusive_group(required=True)
    asked.add_argument("--text", help="the text whose entities and facts to show")
    add_question_flags(asked, parser)
    asked.add_argument("--input_file", nargs="+", metavar="FILE", help="labelled questions, to score each adapter on")
    parser.add_argument("--chart", metavar="FILE", help="draw the question's heat map to a .png, .svg or .pdf file")
    parser.add_argument("--top_k", type=int, default=5, help="entities or facts to show per mention (default: 5)")
    parser.add_argument("--json", action="store_true", help="print it all as JSON")
    parser.add_options(FileOptions)
    add_column_flags(parser)
    flags = parser.parse_args(argv)
    if flags.chart and flags.input_file:
        parser.error("--chart draws one --question")
    if flags.top_k < 1:
        parser.error("--top_k must be at least 1")

    from ..charts import check_chart_path, draw_fusion_weights
    from ..tasks.explainer import Explainer
    from ..training.loading import read_config
    from .runtime import quiet_libraries

    quiet_libraries()
    if read_config(flags.checkpoint).get("mechanisms"):
        carried_knowledge.explain(flags)
        return
    if flags.chart:
        check_chart_path(flags.chart)
    explainer = Explainer(flags.checkpoint)
    if flags.input_file:
        result = explainer.ablate(flags.input_file, **task_options(flags))
    else:
        result = explainer.explain(flags.question or flags.text, flags.context, flags.options)
    if flags.chart:
        draw_fusion_weights(result, flags.chart)

    if flags.json:
        print_json(result)
    elif flags.input_file:
        metric = result["metric"]
        say(f"The {metric} on {result['data']['used']:,} of {result['data']['read']:,} questions:")
        _print_groups(result, result["all"], lambda scores: scores[metric])
    else:
        say(f"The answer is {result['answer']!r}. Its probability:")
        _print_groups(result, result["scores"][result["answer"]], float)


def _print_groups(result: dict[str, Any], with_all: Any, figure: Callable[[Any], float]) -> None:
    say(f"  {figure(with_all):.3f} with all adapters, and {figure(result['no_adapters']):.3f} with none.")
    rows = (
        [name, f"{weight:.3f}", *(f"{figure(result[kind][name]):.3f}" for kind in ("alone", "left_out"))]
        for name, weight in sorted(result["groups"].items(), key=lambda item: -item[1])
    )
    print_table(["group", "fusion weight", "alone", "left out"], rows, numbers_from=1)

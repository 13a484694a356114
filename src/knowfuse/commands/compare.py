from __future__ import annotations

import argparse
import logging
from typing import Any

from ..comparison import Comparison, ComparisonConfig
from ..comparison.matching import about_matches
from ..comparison.report import HTML_FILE, MARKDOWN_FILE
from ..comparison.setups import KnowledgeSources, TaskSources
from ..comparison.tables import arms_table, differences_table, setups_table
from ..figures import duration
from ..tasks.config import FinetuneConfig
from . import task_report
from .compare_flags import StageFlags, as_words, flags_in
from .display import print_table, say
from .parsing import Parser, values_for
from .runtime import quiet_libraries, use_all_cores

_USAGE = (
    "%(prog)s [RECIPE.yaml] --method M --model_name_or_path M --knowledge F --train_file F --output_dir DIR [flags]"
)
_EPILOG = """\
Every flag of `knowfuse infuse` and `knowfuse finetune` works here too.
  --infuse.learning_rate 1e-4          one that both have takes its stage's name
  --infuse RECIPE.yaml                 a recipe of that command; so for --finetune
  --sweep.prompt_length 1 3 5          a setup for each value, or for each combination of several sweeps
  --variants.NAME.selection discard    a setup with a name, and its own settings
"""


def run(argv: list[str]) -> None:
    flags, parser = flags_in(argv), _parser()
    own = parser.flag_names
    parser.add_argument("--model_name_or_path", metavar="M", help="The backbone.")
    parser.add_options(KnowledgeSources, TaskSources)
    given = parser.parse_args([word for flag in flags if flag[0] in own for word in as_words(*flag)])
    config = ComparisonConfig(**values_for(ComparisonConfig, given))
    stages = StageFlags(config.method)
    for flag in flags:
        if flag[0] not in own:
            stages.add(*flag)

    quiet_libraries()
    comparison = Comparison(config, stages.settings, stages.sweep, stages.variants)
    use_all_cores(FinetuneConfig(config.output_dir, **comparison.runs()[0].settings))
    # A line per epoch of every run would bury the comparison's own.
    logging.getLogger("knowfuse.tasks.selection").setLevel(logging.WARNING)
    if comparison.is_main_process:
        _print_plan(comparison)
    seconds = sum(comparison.forecast.values())
    if comparison.is_main_process and seconds:
        say(f"That will take about {duration(seconds)}. Stop it at any time: the same command goes on from there.")
    if not given.dry_run:
        results = comparison.run()
        if comparison.is_main_process:
            _print_results(results)
            say(f"Wrote comparison.json, {MARKDOWN_FILE} and {HTML_FILE} to {config.output_dir}")


def _parser() -> Parser:
    parser = Parser(
        prog="knowfuse compare",
        usage=_USAGE,
        description="Show whether the knowledge helps a task, against the backbone and controls, over seeds.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "--dry_run", action="store_true", help="Check everything, say how long it would take, and stop."
    )
    parser.add_options(ComparisonConfig)
    return parser


def _print_plan(comparison: Comparison) -> None:
    for data in {id(plan.data): plan.data for plan in comparison.plans}.values():
        task_report.print_outline(data.summary(), data.task)
    for rate in dict.fromkeys(plan.match_rate for plan in comparison.plans):
        if rate is not None:
            say(about_matches(rate))
    runs, pending = comparison.runs(), comparison.pending()
    finished = sum(run.is_done for run in runs)
    setups = f" Setups: {len(comparison.plans)}." if len(comparison.plans) > 1 else ""
    seeds = ", ".join(map(str, comparison.config.all_seeds))
    say(f"Arms: {', '.join(arm.name for arm in comparison.arms)}. Seeds: {seeds}.{setups}")
    say(f"{finished} of {len(runs)} runs are finished. Infusions left: {len(pending) - len(runs) + finished}.")
    for name, commit in comparison.revisions.items():
        say(f"The {name} stays at commit {commit[:7]}.")
    if comparison.arms[1].is_one_checkpoint:
        say("Every seed starts from one checkpoint, so the verdict will be about it, and not about its knowledge.")
    if len(comparison.config.all_seeds) == 1:
        say("One seed gives scores and no verdict. --seeds takes the seeds themselves, such as 1 2 3.")


def _print_results(results: dict[str, Any]) -> None:
    setups, alpha = results["setups"], results["alpha"]
    if len(setups) > 1:
        print_table(*setups_table(results, narrow=True))
    else:
        print_table(*arms_table(setups[0], alpha))
        print_table(*differences_table(setups[0], alpha, narrow=True))
    say(f"{results['verdict'].capitalize()}. {results['explanation']}")

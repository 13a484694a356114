from __future__ import annotations

import argparse

from transformers import HfArgumentParser

from ..errors import InputError
from ..methods import METHODS, trainer_for
from .display import print_knowledge, say
from .parsing import Parser, values_for
from .recipes import expand_recipe
from .report import print_report
from .runtime import quiet_libraries, use_all_cores


class _InfusionParser(HfArgumentParser):
    error = Parser.error


def run(argv: list[str]) -> None:
    argv = expand_recipe(argv)
    first_look = Parser(prog="knowfuse infuse", add_help=False, allow_abbrev=False)
    first_look.add_argument("--method", default=next(iter(METHODS)))
    trainer_class = trainer_for(first_look.parse_known_args(argv)[0].method)

    job = Parser(add_help=False)
    job.add_argument("--method", required=True, choices=METHODS, help="How to infuse.")
    job.add_argument("--model_name_or_path", required=True, help="The backbone: a BERT's Hub id or folder.")
    job.add_argument("--knowledge", required=True, nargs="+", metavar="FILE", help="One or more knowledge files.")
    job.add_options(trainer_class.options_class)
    parser = _InfusionParser(
        trainer_class.config_class,
        parents=[job],
        prog="knowfuse infuse",
        usage="%(prog)s [RECIPE.yaml] --method M --model_name_or_path M --knowledge FILE... --output_dir DIR [flags]",
        formatter_class=argparse.HelpFormatter,
        allow_abbrev=False,
    )
    flags = parser.parse_args(argv)
    try:
        args = trainer_class.config_class(**values_for(trainer_class.config_class, flags))
    except ValueError as error:
        raise InputError(str(error)) from error

    quiet_libraries()
    use_all_cores(args)
    knowledge = trainer_class.knowledge_class.load(*flags.knowledge, **values_for(trainer_class.options_class, flags))
    trainer = trainer_class(flags.model_name_or_path, args, knowledge)
    if trainer.is_world_process_zero():
        print_knowledge(knowledge.summary())
    report = trainer.infuse()
    if trainer.is_world_process_zero():
        print_report(report)
        say(f"Wrote the model and infusion_report.json to {args.output_dir}")

from __future__ import annotations

from typing import Any

from ..knowledge.corpora import Corpus, CorpusOptions
from ..methods import METHODS, trainer_for
from . import adapter_fusion_report, long_answer_report, objectives_report, structure_report
from .display import say
from .parsing import Parser, values_for
from .recipes import expand_recipe
from .training_flags import parse_job

_REPORTS = {
    "long_answer": long_answer_report,
    "adapter_fusion": adapter_fusion_report,
    "structure": structure_report,
    "objectives": objectives_report,
    "entities": objectives_report,
}
_USAGE = "%(prog)s [RECIPE.yaml] --method M --model_name_or_path M --knowledge FILE... --output_dir DIR [flags]"


def run(argv: list[str]) -> None:
    argv = expand_recipe(argv)
    first_look = Parser(prog="knowfuse infuse", add_help=False, allow_abbrev=False)
    first_look.add_argument("--method", default=next(iter(METHODS)))
    trainer_class: Any = trainer_for(first_look.parse_known_args(argv)[0].method)

    job = Parser(add_help=False)
    job.add_argument("--method", required=True, choices=METHODS, help="How to infuse. --help lists its flags too.")
    job.add_argument("--model_name_or_path", required=True, help="The backbone: its Hub id or folder.")
    has_own = trainer_class.required_source != "knowledge"
    about = "Default: the method's own table." if has_own else "Knowledge files or folders."
    job.add_argument("--knowledge", required=not has_own, default=[], nargs="+", metavar="FILE", help=about)
    if trainer_class.reads_corpus:
        job.add_argument("--corpus", required=has_own, nargs="+", help="Text: files, folders or a Hub data set.")
        job.add_options(CorpusOptions)
    job.add_options(trainer_class.options_class)
    flags, args = parse_job(argv, job, trainer_class.config_class, "knowfuse infuse", _USAGE)

    knowledge = trainer_class.knowledge_class.load(*flags.knowledge, **values_for(trainer_class.options_class, flags))
    sources = getattr(flags, "corpus", None)
    text = {"corpus": Corpus.load(*sources, **values_for(CorpusOptions, flags))} if sources else {}
    trainer, printer = trainer_class(flags.model_name_or_path, args, knowledge, **text), _REPORTS[flags.method]
    if trainer.is_world_process_zero():
        printer.print_outline(trainer.outline())
    report = trainer.infuse()
    if trainer.is_world_process_zero():
        printer.print_report(report)
        say(f"Wrote the model and infusion_report.json to {args.output_dir}")

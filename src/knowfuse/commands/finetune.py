from __future__ import annotations

from ..tasks.config import FinetuneConfig
from ..tasks.data import TaskData
from ..tasks.options import TaskOptions
from ..tasks.trainer import FinetuneTrainer
from . import task_report
from .display import say
from .parsing import Parser, values_for
from .recipes import expand_recipe
from .task_flags import add_task_files
from .training_flags import parse_job

_USAGE = "%(prog)s [RECIPE.yaml] --model_name_or_path M --train_file F --output_dir DIR [flags]"


def run(argv: list[str]) -> None:
    job = Parser(add_help=False)
    job.add_argument("--model_name_or_path", required=True, help="An infused checkpoint, or any stock encoder.")
    add_task_files(job, required=True)
    job.add_options(TaskOptions)
    flags, args = parse_job(expand_recipe(argv), job, FinetuneConfig, "knowfuse finetune", _USAGE)

    data = TaskData.load(flags.train_file, flags.validation_file, flags.test_file, **values_for(TaskOptions, flags))
    trainer = FinetuneTrainer(flags.model_name_or_path, args, data)
    if trainer.is_world_process_zero():
        task_report.print_outline(trainer.outline()["data"], trainer.task)
    results = trainer.finetune()
    if trainer.is_world_process_zero():
        task_report.print_results(results, trainer.task)
        say(f"Wrote the model, its predictions and eval_results.json to {args.output_dir}")

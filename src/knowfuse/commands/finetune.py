from __future__ import annotations

from typing import Any

from ..knowledge.options import FileOptions
from ..tasks import FinetuneConfig, FinetuneTrainer
from .display import print_skips, print_table, say
from .parsing import Parser, values_for
from .recipes import expand_recipe
from .training_flags import parse_job

IMBALANCE = 2
FEW_QUESTIONS = 100
_USAGE = "%(prog)s [RECIPE.yaml] --model_name_or_path M --train_file F --output_dir DIR [flags]"
_METRICS = {"accuracy": "accuracy", "precision": "macro precision", "recall": "macro recall", "f1": "macro F1"}


def run(argv: list[str]) -> None:
    job = Parser(add_help=False)
    job.add_argument("--model_name_or_path", required=True, help="An infused checkpoint, or any stock encoder.")
    files: dict[str, Any] = {"nargs": "+", "metavar": "FILE"}
    job.add_argument("--train_file", required=True, help="PubMedQA, BioASQ, MedQA or your own table.", **files)
    job.add_argument(
        "--validation_file", help="Chooses the epoch. Default: a share of the training questions.", **files
    )
    job.add_argument("--test_file", help="Scored once, with the chosen weights.", **files)
    job.add_options(FileOptions)
    flags, args = parse_job(expand_recipe(argv), job, FinetuneConfig, "knowfuse finetune", _USAGE)

    sources = (flags.train_file, flags.validation_file, flags.test_file)
    trainer = FinetuneTrainer(flags.model_name_or_path, args, *sources, FileOptions(**values_for(FileOptions, flags)))
    if trainer.is_world_process_zero():
        _print_data(trainer.outline()["data"])
    results = trainer.finetune()
    if trainer.is_world_process_zero():
        _print_results(results)
        say(f"Wrote the model, its predictions and eval_results.json to {args.output_dir}")


def _print_data(data: dict[str, Any]) -> None:
    for name, split in data.items():
        say(f"{name.capitalize()}: {split['used']:,} of {split['read']:,} questions in {split['name']}.")
        print_skips(split, verb="Not used here:")
        if ignored := split["ignored_columns"]:
            say(f"  Columns not used: {', '.join(ignored)}")
        if cut := split["at_max_length"]:
            say(f"  {cut:,} reach --max_length, where the context is cut.")
    counts = data["train"]["labels"]
    rows = (
        [
            label,
            *(f"{split['labels'][label]:,} ({split['labels'][label] / split['used']:.1%})" for split in data.values()),
        ]
        for label in counts
    )
    print_table(["answer", *data], rows, numbers_from=1)
    if max(counts.values()) >= IMBALANCE * min(counts.values()):
        say("The answers are imbalanced, so compare accuracy with the majority's, or go by macro F1.")


def _print_results(results: dict[str, Any]) -> None:
    splits = {prefix: name for prefix, name in (("eval", "validation"), ("test", "test")) if name in results["data"]}
    metrics = [metric for metric in _METRICS if f"eval_{metric}" in results]
    rows = (
        [label, *(f"{results[f'{prefix}_{who}{metric}']:.3f}" for metric in metrics)]
        for prefix, name in splits.items()
        for who, label in (("", name), ("majority_", "  always the majority"))
    )
    print_table(["", *(_METRICS[metric] for metric in metrics)], rows, numbers_from=1)
    say(
        f"These are the weights of epoch {results['epoch']:.3g} of {results['history'][-1]['epoch']:.3g}. "
        "Validation chose them, so its score flatters them."
    )
    if (count := results["data"]["validation"]["used"]) < FEW_QUESTIONS:
        say(f"With {count} validation questions, each one moves the accuracy by {1 / count:.0%}.")
    if never := [label for label, count in results[f"{list(splits)[-1]}_predicted"].items() if not count]:
        say(f"The model never answers: {', '.join(never)}.")

from __future__ import annotations

import copy
import json
from collections import Counter
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from transformers import set_seed

from ..errors import InputError
from ..knowledge.options import FileOptions
from ..modeling.checkpoint import KnowfusePreTrainedModel
from ..modeling.question_inputs import max_length_of
from ..training.examples import Examples
from ..training.loading import public_name
from ..training.output import check_output_dir, write_json
from ..training.trainer import ExamplesTrainer
from .config import FinetuneConfig
from .kinds import task_posed_by
from .models import load_for_task
from .selection import KeepBest
from .splits import read_splits, split_off_validation

RESULTS_FILE = "eval_results.json"
RESULTS_FORMAT_VERSION = 1
_PREFIXES = {"validation": "eval", "test": "test"}
_REPORTED_SETTINGS = (
    "learning_rate",
    "num_train_epochs",
    "examples_per_step",
    "patience",
    "max_length",
    "bf16",
    "seed",
)


class EncodedQuestions(Examples):
    def __init__(self, examples: list[dict[str, Any]], seed: int) -> None:
        super().__init__(len(examples), seed)
        self.examples = examples

    def build(self, index: int, random: Random) -> dict[str, Any]:
        return self.examples[index]

    @cached_property
    def lengths(self) -> list[int]:
        all_ids = (example["input_ids"] for example in self.examples)
        return [max(map(len, ids)) if isinstance(ids[0], list) else len(ids) for ids in all_ids]


class FinetuneTrainer(ExamplesTrainer):
    """Fine-tunes one of our checkpoints, or a stock encoder. The kind of task follows from the training questions.

    Args:
        model: The Hub id or folder.
        args: The settings, or just the output folder.
        train, validation, test: Each a file, a list of files, or a table in memory.
        file_options: How to read the files, where that does not follow from them.
        kwargs: For `Trainer`, such as `callbacks`.

    Example:
        >>> results = FinetuneTrainer("out", "tuned", "train.jsonl", "dev.jsonl", "test.jsonl").finetune()
    """

    def __init__(
        self,
        model: str | Path,
        args: FinetuneConfig | str | Path,
        train: Any,
        validation: Any = None,
        test: Any = None,
        file_options: FileOptions | None = None,
        **kwargs: Any,
    ) -> None:
        args = copy.copy(args) if isinstance(args, FinetuneConfig) else FinetuneConfig(output_dir=str(args))
        check_output_dir(args.output_dir)
        self.splits = splits = read_splits(train, validation, test, file_options or FileOptions())
        self.task = task = task_posed_by(splits["train"])
        if "validation" not in splits:
            seed = args.seed if args.data_seed is None else args.data_seed
            splits["validation"] = split_off_validation(splits["train"], args.validation_fraction, seed)
        args.per_device_train_batch_size = args.per_device_train_batch_size or task.batch_size
        metric = (args.metric_for_best_model or task.metric).removeprefix("eval_")
        metrics = task.scores(np.zeros(1), np.zeros(1))
        args.require(metric in metrics, "metric_for_best_model", f"one of {', '.join(metrics)}")

        set_seed(args.seed)
        self.model_name = public_name(str(model))
        loaded, tokenizer = load_for_task(str(model), task, args.untrained_adapter)
        loaded.config.knowfuse_task = {"kind": task.kind, "labels": task.labels}
        longest = max_length_of(loaded, tokenizer)
        args.max_length = loaded.config.knowfuse_task["max_length"] = args.max_length or longest
        args.require(args.max_length <= longest, "max_length", f"at most {longest} for this model")
        self.encoded = {
            name: EncodedQuestions([task.encode(row, tokenizer, args.max_length) for row in split.rows], args.seed)
            for name, split in splits.items()
        }
        super().__init__(
            model=loaded,
            args=args,
            train_dataset=self.encoded["train"],
            eval_dataset=self.encoded["validation"],
            data_collator=task.collator(tokenizer),
            processing_class=tokenizer,
            compute_metrics=lambda output: task.scores(output.predictions.argmax(-1), output.label_ids),
            **kwargs,
        )
        # Stock heads take `num_items_in_batch` and ignore it, so `Trainer` must divide their loss itself.
        self.model_accepts_loss_kwargs = isinstance(loaded, KnowfusePreTrainedModel)
        self.selection = KeepBest(metric, args.patience)
        self.add_callback(self.selection)

    def outline(self) -> dict[str, Any]:
        """What is known before training: the task, and each split's rows and labels."""
        data = {
            name: {
                **self.splits[name].summary(),
                "labels": self.task.balance(self.splits[name]),
                "at_max_length": sum(length >= self.args.max_length for length in self.encoded[name].lengths),
            }
            for name in ("train", *_PREFIXES)
            if name in self.splits
        }
        return {"model": self.model_name, "task": self.task.kind, "data": data}

    def finetune(self) -> dict[str, Any]:
        """Train, save the weights that did best on validation, and score them. Returns `eval_results.json`."""
        training = self.train()
        if not self.selection.best:
            raise InputError("training diverged, so nothing was saved; lower --learning_rate")
        self.save_model()
        results = {"format_version": RESULTS_FORMAT_VERSION, **self.outline()}
        for name, prefix in _PREFIXES.items():
            if name in self.splits:
                results |= self._score(name, prefix)
        results |= {
            "epoch": self.selection.best["epoch"],
            "chosen_by": f"eval_{self.selection.metric}",
            "history": self.selection.history,
            "parameters": self.model.num_parameters(),
            "train_runtime": training.metrics["train_runtime"],
            "settings": {name: getattr(self.args, name) for name in _REPORTED_SETTINGS},
            "environment": self.environment(),
        }
        if self.args.should_save:
            write_json(Path(self.args.output_dir, RESULTS_FILE), results)
        return results

    def _score(self, name: str, prefix: str) -> dict[str, Any]:
        """A split's scores, beside those of always giving the training set's most common answer."""
        output = self.predict(self.encoded[name], metric_key_prefix=prefix)
        chosen, labels = output.predictions.argmax(-1), self.task.labels
        majority = np.argmax(list(self.task.balance(self.splits["train"]).values()))
        baseline = self.task.scores(np.full_like(chosen, majority), output.label_ids)
        if self.args.should_save:
            self._write_predictions(name, prefix, chosen, output.label_ids)
        counts = Counter(chosen.tolist())
        return {
            **output.metrics,
            **{f"{prefix}_majority_{metric}": score for metric, score in baseline.items()},
            f"{prefix}_predicted": {label: counts[at] for at, label in enumerate(labels)},
        }

    def _write_predictions(self, name: str, prefix: str, chosen: np.ndarray, right: np.ndarray) -> None:
        labels = self.task.labels
        with Path(self.args.output_dir, f"{prefix}_predictions.jsonl").open("w", encoding="utf-8") as file:
            for row, prediction, label in zip(self.splits[name].rows, chosen, right, strict=True):
                record = {"row": row.place, "prediction": labels[prediction], "label": labels[label]}
                print(json.dumps(record, ensure_ascii=False), file=file)

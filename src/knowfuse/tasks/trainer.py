from __future__ import annotations

import copy
import json
import math
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

from accelerate.utils import gather_object
from transformers import set_seed

from ..errors import InputError
from ..hub.trainer import PublishingTrainer
from ..modeling.checkpoint import KnowfusePreTrainedModel
from ..training.examples import Examples
from ..training.formats import VERSIONS
from ..training.loading import hub_commit, model_digest, public_name
from ..training.output import RESULTS_FILE, write_json
from ..training.results import PREFIXES
from ..training.sentence_modules import SentenceModules
from ..training.workload import Workload
from ..training.workspace import Workspace
from .config import FinetuneConfig
from .data import TaskData
from .inputs import Example, length_of
from .items import Item
from .models import load_for_task
from .running import Runner
from .selection import KeepBest
from .task import Prediction

_REPORTED_SETTINGS = (
    "learning_rate",
    "num_train_epochs",
    "max_steps",
    "examples_per_step",
    "patience",
    "max_length",
    "bf16",
    "fp16",
    "seed",
)


class TaskExamples(Examples):
    def __init__(self, examples: list[Example], seed: int) -> None:
        super().__init__(len(examples), seed)
        self.examples = examples

    def build(self, index: int, random: Random) -> Example:
        return self.examples[index]

    def mean_length(self) -> float:
        return sum(example["input_ids"].size for example in self.examples) / len(self)

    @cached_property
    def lengths(self) -> list[int]:
        return list(map(length_of, self.examples))


class FinetuneTrainer(PublishingTrainer):
    """Fine-tunes one of our checkpoints, or a stock encoder. The kind of task follows from the training data.

    Args:
        model: The Hub id or folder.
        args: The settings, or just the output folder.
        train, validation, test: What `TaskData.load` takes. `train` may also be a `TaskData`, which has them all.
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
        **kwargs: Any,
    ) -> None:
        args = copy.copy(args) if isinstance(args, FinetuneConfig) else FinetuneConfig(output_dir=str(args))
        workspace = Workspace(args.output_dir, args.should_save)
        data = train if isinstance(train, TaskData) else TaskData.load(train, validation, test)
        if "validation" not in data.splits:
            data = data.with_split_off("validation", args.validation_fraction, args.split_seed)
        self.data = data = data.with_fewer(args.train_fraction, args.max_train_samples, args.split_seed)
        self.task, self.model_name = data.task, public_name(str(model))
        self.selection = KeepBest(args.score_for(data.task), args.patience)

        set_seed(args.seed)
        loaded, self.encoder = load_for_task(str(model), data.task, args)
        self.model_commit = hub_commit(str(model))
        args.max_length = self.encoder.max_length
        # The other splits are encoded too, so that a row which cannot be is found before any training.
        self.sizes: dict[str, dict[str, int]] = {}
        examples = {name: self._encode(name) for name in data.splits}["train"]
        args.fit_defaults(data.task, loaded.config, len(examples))
        super().__init__(
            model=loaded,
            args=args,
            workspace=workspace,
            train_dataset=TaskExamples(examples, args.seed),
            eval_dataset=data.splits["validation"].rows,
            data_collator=self.encoder.collate,
            processing_class=self.encoder.tokenizer,
            **kwargs,
        )
        self.sentence_modules = SentenceModules.of(model)
        # Stock heads take `num_items_in_batch` and ignore it, so `Trainer` must divide their loss itself.
        self.model_accepts_loss_kwargs = isinstance(loaded, KnowfusePreTrainedModel)
        self.add_callback(self.selection)
        self.best_validation: Any = None
        workspace.claim_for(args.bearing_on_weights(), {"model": model_digest(str(model)), "task": data.digest()})

    @property
    def holds_text(self) -> bool:
        return self.task.kind == "normalization"

    def _encode(self, name: str) -> list[Example]:
        per_row = [self.task.examples(row, self.encoder) for row in self.data.splits[name].rows]
        all_ids, unknown = (
            [example["input_ids"] for each in per_row for example in each],
            self.encoder.tokenizer.unk_token_id,
        )
        self.sizes[name] = {
            "tokens": sum(ids.size for ids in all_ids),
            "unknown_tokens": sum(int((ids == unknown).sum()) for ids in all_ids),
            "at_max_length": sum(max(map(length_of, each)) >= self.encoder.max_length for each in per_row),
        }
        return [example for each in per_row for example in each]

    def outline(self) -> dict[str, Any]:
        """What is known before training: the task, and each split's rows and labels."""
        data = {name: summary | self.sizes[name] for name, summary in self.data.summary().items()}
        return {"model": self.model_name, "model_revision": self.model_commit, "task": self.task.kind, "data": data}

    def workloads(self) -> list[Workload]:
        (training,), args = super().workloads(), self.args
        by_epoch = args.eval_strategy == "epoch"
        between = math.ceil(len(self.train_dataset) / args.examples_per_step) if by_epoch else args.eval_steps
        validations = math.ceil(training.steps / between if between >= 1 else 1 / between)
        tokens = validations * self.sizes["validation"]["tokens"] + self.sizes.get("test", {}).get("tokens", 0)
        inputs = tokens / training.mean_length / args.world_size
        return [training, Workload(inputs, training.mean_length, args.per_device_eval_batch_size)]

    def finetune(self, save_model: bool = True) -> dict[str, Any]:
        """Train, keep the weights that did best on validation, and score the test set with them, once.

        Returns what is written to `eval_results.json`.
        """
        with self.whole_run():
            return self._finetune(save_model)

    def _finetune(self, save_model: bool) -> dict[str, Any]:
        training = self.train()
        if not self.selection.best:
            raise InputError("training diverged, so nothing was saved; lower --learning_rate")
        results = {"format_version": VERSIONS[RESULTS_FILE], **self.outline()}
        results |= self._record("validation", *self.best_validation)
        if (test := self.data.splits.get("test")) and test.hidden_labels:
            self._write_predictions("test", self._predict_rows(test.rows)[0])
        elif test:
            results |= self._record("test", *self.score(test.rows, "test"))
        results |= {
            "epoch": self.selection.best["epoch"],
            "scores": list(self.task.score_names),
            "score_titles": list(map(self.task.title_of, self.task.score_names)),
            "chosen_by": f"eval_{self.selection.metric}",
            "history": self.selection.history,
            "parameters": self.model.num_parameters(),
            "train_runtime": training.metrics["train_runtime"],
            "settings": {name: getattr(self.args, name) for name in _REPORTED_SETTINGS},
            "environment": self.environment(),
        }
        if save_model:
            self.save_model(_internal_call=True)
        if self.args.should_save:
            write_json(Path(self.args.output_dir, RESULTS_FILE), results)
        return results

    def own_progress(self) -> dict[str, Any]:
        # The stock heads settle their `problem_type` at the first step.
        problem_type = self.model.config.problem_type
        return {
            "selection": vars(self.selection),
            "best_validation": self.best_validation,
            "problem_type": problem_type,
        }

    def restore_own_progress(self, progress: dict[str, Any]) -> None:
        self.selection.__dict__.update(progress["selection"])
        self.best_validation, self.model.config.problem_type = progress["best_validation"], progress["problem_type"]

    def evaluate(self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval") -> Any:
        """In place of the stock loop, which keeps every logit and takes each row for one input."""
        with self.unsharded():
            if eval_dataset is not None:
                return self.score(eval_dataset, metric_key_prefix)[0]
            metrics, predictions = self.score(self.eval_dataset, metric_key_prefix)
            self.log(dict(metrics))
            best_before = self.selection.best
            self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        if self.selection.best is not best_before:
            self.best_validation = metrics, predictions
        return metrics

    def score(self, items: Sequence[Item], prefix: str) -> tuple[dict[str, float], list[Prediction]]:
        """The scores under `Trainer`'s keys, and the predictions."""
        started = time.perf_counter()
        predictions, loss = self._predict_rows(items)
        metrics = {
            **self.task.scores([each["prediction"] for each in predictions], items),
            "loss": loss,
            "runtime": time.perf_counter() - started,
        }
        return {f"{prefix}_{name}": value for name, value in metrics.items()}, predictions

    def _predict_rows(self, items: Sequence[Item]) -> tuple[list[Prediction], float]:
        """The predictions, and the mean loss. Each process takes its share of the items."""
        model = self.accelerator.unwrap_model(self.model)
        runner = Runner(model, self.task, self.encoder, self.args.per_device_eval_batch_size)
        label = "Scoring" if self.is_world_process_zero() and not self.args.disable_tqdm else None
        with self.accelerator.split_between_processes(list(items)) as share, self.accelerator.autocast():
            parts = gather_object([(list(runner.predict(share, label)), runner.total_loss, runner.targets)])
        predictions = [each for part, _, _ in parts for each in part][: len(items)]
        return predictions, sum(loss for _, loss, _ in parts) / max(1, sum(targets for *_, targets in parts))

    def _write_predictions(self, name: str, predictions: list[Prediction]) -> None:
        if not self.args.should_save:
            return
        with predictions_file(self.args.output_dir, name).open("w", encoding="utf-8") as file:
            for row, prediction in zip(self.data.splits[name].rows, predictions, strict=True):
                label = {} if row.label is None else {"label": self.task.reference(row)}
                print(json.dumps({**row.where, **prediction, **label}, ensure_ascii=False), file=file)

    def _record(self, name: str, metrics: dict[str, float], predictions: list[Prediction]) -> dict[str, Any]:
        """Write a split's predictions. With classes, its scores get those of the most common training label."""
        prefix, rows = PREFIXES[name], self.data.splits[name].rows
        self._write_predictions(name, predictions)
        if not self.task.has_classes:
            return metrics
        counts = self.data.summary()["train"]["labels"]
        baseline = self.task.scores([max(counts, key=counts.get)] * len(rows), rows)
        return {
            **metrics,
            **{f"{prefix}_majority_{metric}": score for metric, score in baseline.items()},
            f"{prefix}_predicted": self.data.balance([each["prediction"] for each in predictions]),
        }


def predictions_file(folder: str | Path, split: str) -> Path:
    return Path(folder, f"{PREFIXES[split]}_predictions.jsonl")

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ..settings import setting
from ..training.arguments import Arguments, rate_for_size
from .task import Task

TARGET_STEPS = 300
DEFAULT_EPOCHS = (3, 20)
SHORTEST_INPUT = 6


@dataclass
class FinetuneConfig(Arguments):
    """`TrainingArguments`, with defaults that follow from the task, the model and the amount of data.

    Questions with a context or options get the recipe of Park et al. (2023), and other tasks BERT's.
    """

    learning_rate: float | None = setting(None, "Default: 3e-5 for BERT-base, more if smaller; 1e-5 for questions.")
    num_train_epochs: float | None = setting(
        None, f"Default: {DEFAULT_EPOCHS[0]}, or more to reach {TARGET_STEPS} steps; 25 for questions. See --patience."
    )
    per_device_train_batch_size: int | None = setting(None, "Default: 16; 8 for questions, and 2 with options.")
    per_device_eval_batch_size: int = setting(16, "Inputs per batch in scoring.")
    warmup_steps: int | None = setting(None, "Default: a tenth of the steps; none for questions.")
    eval_strategy: str = setting("epoch", "When to score the validation set: epoch or steps.")
    metric_for_best_model: str | None = setting(
        None, "Chooses the weights to keep. Default: f1; accuracy with options; spearman for similarity."
    )

    patience: int = setting(5, "Stop after this many validations with no better score.")
    validation_fraction: float = setting(0.1, "Without --validation_file, this share of the training rows is used.")
    train_fraction: float = setting(1.0, "Train on this share of the training rows.")
    max_train_samples: int | None = setting(None, "Train on at most this many rows.")
    max_length: int | None = setting(None, "Tokens per input. Default: all that the model takes.")
    doc_stride: int = setting(128, "Tokens that two windows over a long text share; at most half a window.")
    untrained_adapter: bool = setting(False, "As a control, give a stock BERT one new adapter, with reduction 16.")

    def __post_init__(self) -> None:
        self.require_positive("patience", "max_train_samples")
        self.require(self.max_length is None or self.max_length >= SHORTEST_INPUT, "max_length", "at least 6")
        self.require(self.doc_stride >= 0, "doc_stride", "at least 0")
        self.require(0 < self.validation_fraction <= 0.5, "validation_fraction", "above 0 and at most 0.5")
        self.require(0 < self.train_fraction <= 1, "train_fraction", "above 0 and at most 1")
        self.require(self.eval_strategy != "no", "eval_strategy", "epoch or steps: validation chooses the weights")
        unsupported = ("save_strategy", "load_best_model_at_end", "dataloader_drop_last")
        self.refuse(*unsupported, because="fine-tuning does not support it")
        self.refuse("label_smoothing_factor", because="the model computes its own loss")
        super().__post_init__()

    @property
    def split_seed(self) -> int:
        return self.seed if self.data_seed is None else self.data_seed

    def score_for(self, task: Task) -> str:
        """The name of the score that chooses the weights."""
        name = (self.metric_for_best_model or task.score_names[0]).removeprefix("eval_")
        self.require(name in task.score_names, "metric_for_best_model", f"one of {', '.join(task.score_names)}")
        return name

    def fit_defaults(self, task: Task, model: Any, num_examples: int) -> None:
        """Settle what was left open, now that the task, the model's config and the number of examples are known."""
        if task.is_question:
            size, rate, self.warmup_share = task.questions_per_step, 1e-5, 0.0
        else:
            size, rate, self.warmup_share = 16, rate_for_size(3e-5, model), 0.1
        self.per_device_train_batch_size = self.per_device_train_batch_size or size
        self.learning_rate = self.learning_rate or rate
        epochs = round(TARGET_STEPS / math.ceil(num_examples / self.examples_per_step))
        epochs = 25 if task.is_question else min(max(epochs, DEFAULT_EPOCHS[0]), DEFAULT_EPOCHS[1])
        self.num_train_epochs = self.num_train_epochs or epochs

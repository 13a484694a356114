from __future__ import annotations

from dataclasses import dataclass

from ..settings import setting
from ..training.arguments import Arguments


@dataclass
class FinetuneConfig(Arguments):
    """`TrainingArguments`, with the recipe of Park et al. (2023) as defaults."""

    learning_rate: float = setting(1e-5, "The learning rate, which falls to zero over all epochs.")
    num_train_epochs: float = setting(25, "The most epochs; see --patience.")
    per_device_train_batch_size: int | None = setting(None, "Questions per step. Default: 8, or 2 with options.")
    eval_strategy: str = setting("epoch", "When to score the validation set: epoch or steps.")
    metric_for_best_model: str | None = setting(
        None, "Chooses the weights to keep. Default: f1; accuracy with options."
    )

    patience: int = setting(5, "Stop after this many validations with no better score.")
    validation_fraction: float = setting(
        0.1, "Without --validation_file, this share of the training questions is used."
    )
    max_length: int | None = setting(
        None, "Tokens per input. Only the context is cut. Default: all that the model takes."
    )
    untrained_adapter: bool = setting(False, "As a control, give a stock BERT one new adapter, with reduction 16.")

    def __post_init__(self) -> None:
        self.require_positive("patience", "max_length")
        self.require(0 < self.validation_fraction <= 0.5, "validation_fraction", "above 0 and at most 0.5")
        self.require(self.eval_strategy != "no", "eval_strategy", "epoch or steps: validation chooses the weights")
        unsupported = ("save_strategy", "resume_from_checkpoint", "load_best_model_at_end", "dataloader_drop_last")
        self.refuse(*unsupported, "push_to_hub", because="fine-tuning does not support it")
        self.refuse("label_smoothing_factor", because="the model computes its own loss")
        super().__post_init__()

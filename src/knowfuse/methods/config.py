"""The settings that all methods have."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ..knowledge.sampling import SamplingOptions
from ..settings import setting
from ..training.arguments import Arguments, rate_for_size

TARGET_STEPS = 200
MAX_DEFAULT_EPOCHS = 20
_UNSUPPORTED = (
    "label_smoothing_factor",
    "neftune_noise_alpha",
    "dataloader_drop_last",
    "dataloader_persistent_workers",
)


@dataclass
class InfusionConfig(SamplingOptions, Arguments):
    """`TrainingArguments`, with defaults that follow from the hardware, the backbone and the amount of knowledge."""

    learning_rate: float | None = setting(None, "Default: by the backbone's size; 5e-5 for BERT-base.")
    num_train_epochs: float | None = setting(None, f"Default: 1, or more to reach {TARGET_STEPS} steps.")
    per_device_train_batch_size: int = setting(32, "Examples per step and device.")
    per_device_eval_batch_size: int = setting(64, "Examples per batch in the probe.")

    dropout: float = setting(0.0, "Dropout during infusion. The checkpoint keeps the backbone's own, for fine-tuning.")
    knowledge_license: str | None = setting(None, "The knowledge's licence, for the model card.")

    def __post_init__(self) -> None:
        SamplingOptions.__post_init__(self)
        self.require(0 <= self.dropout < 1, "dropout", "at least 0 and below 1")
        self.require(self.eval_strategy == "no", "eval_strategy", "'no': the probe runs before and after training")
        self.refuse(*_UNSUPPORTED, because="infusion does not support it")
        Arguments.__post_init__(self)

    def fit_defaults(self, backbone: Any, num_examples: int) -> None:
        """Settle what was left open, now that the backbone's config and the number of examples are known."""
        self.learning_rate = self.learning_rate or rate_for_size(5e-5, backbone)
        if self.num_train_epochs is None:
            steps_per_epoch = math.ceil(num_examples / self.examples_per_step)
            self.num_train_epochs = max(1, min(MAX_DEFAULT_EPOCHS, round(TARGET_STEPS / steps_per_epoch)))

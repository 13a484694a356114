"""The settings that all methods have."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ..knowledge.sampling import SamplingOptions
from ..settings import setting
from ..training.arguments import Arguments

TARGET_STEPS = 200
MAX_DEFAULT_EPOCHS = 20
_UNSUPPORTED = (
    "label_smoothing_factor",
    "neftune_noise_alpha",
    "dataloader_drop_last",
    "dataloader_persistent_workers",
    "push_to_hub",
)


@dataclass
class InfusionConfig(SamplingOptions, Arguments):
    """`TrainingArguments`, with defaults that follow from the hardware, the backbone and the amount of knowledge."""

    learning_rate: float | None = setting(None, "Default: by the backbone's size; 5e-5 for BERT-base.")
    num_train_epochs: float | None = setting(None, f"Default: 1, or more to reach {TARGET_STEPS} steps.")
    per_device_train_batch_size: int = setting(32, "Examples per step and device.")
    per_device_eval_batch_size: int = setting(64, "Examples per batch in the probe.")
    warmup_steps: int | None = setting(None, "Default: a sixteenth of the steps.")

    dropout: float = setting(0.0, "Dropout during infusion. The checkpoint keeps the backbone's own, for fine-tuning.")

    def __post_init__(self) -> None:
        SamplingOptions.__post_init__(self)
        self.require(0 <= self.dropout < 1, "dropout", "at least 0 and below 1")
        self.require(self.eval_strategy == "no", "eval_strategy", "'no': the probe runs before and after training")
        self.refuse(*_UNSUPPORTED, because="infusion does not support it")
        self._has_default_warmup = self.warmup_steps is None
        self.warmup_steps = self.warmup_steps or 0
        Arguments.__post_init__(self)

    def fit_defaults(self, backbone: Any, num_examples: int) -> None:
        """Settle what was left open, now that the backbone's config and the number of examples are known."""
        if self.learning_rate is None:
            # Small encoders need larger steps: 5e-5 for BERT-base, 2e-4 for a 6-layer MiniLM.
            self.learning_rate = min(1e-3, 5e-5 * (12 * 768) / (backbone.num_hidden_layers * backbone.hidden_size))
        if self.num_train_epochs is None:
            steps_per_epoch = math.ceil(num_examples / self.examples_per_step)
            self.num_train_epochs = max(1, min(MAX_DEFAULT_EPOCHS, round(TARGET_STEPS / steps_per_epoch)))

    def get_warmup_steps(self, num_training_steps: int) -> int:
        asked = super().get_warmup_steps(num_training_steps)
        return asked or (num_training_steps // 16 if self._has_default_warmup else 0)

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ...knowledge.grouping import GroupingOptions
from ...settings import setting
from ...training.arguments import adapter_rate
from ..config import InfusionConfig

TARGET_STEPS = 400
DEFAULT_EPOCHS = (3, 30)


@dataclass
class AdapterFusionConfig(GroupingOptions, InfusionConfig):
    """`TrainingArguments`, `InfusionConfig`'s and `GroupingOptions`' settings, and the method's own.

    Epochs and steps are counted for each adapter, and an example is a head and a relation with all their tails.
    """

    learning_rate: float | None = setting(None, "Default: by the backbone's width; 1e-3 for BERT-base.")
    num_train_epochs: float | None = setting(
        None,
        f"Default: enough for {TARGET_STEPS} steps in each group, from {DEFAULT_EPOCHS[0]} to {DEFAULT_EPOCHS[1]}.",
    )
    per_device_train_batch_size: int = setting(64, "Queries per step and device.")
    per_device_eval_batch_size: int = setting(256, "Queries per batch in the probe.")
    weight_decay: float = setting(0.01, "AdamW's weight decay.")

    objective: str = setting("tails", "tails; or, as a control, plain MLM on the triples as text (mlm).")
    reduction_factor: int = setting(8, "An adapter is this many times narrower than the backbone.")
    max_entity_length: int = setting(32, "Tokens of an entity's or a relation's name.")
    use_descriptions: bool = setting(False, "Let each entity's description follow its name.")
    without_text: bool = setting(False, "With --push_to_hub, leave out the names of entities and relations.")

    def __post_init__(self) -> None:
        GroupingOptions.__post_init__(self)
        self.require(self.objective in ("tails", "mlm"), "objective", "tails or mlm")
        self.require_positive("reduction_factor", "max_entity_length")
        self.refuse("save_strategy", because="each adapter is saved, and the same command resumes")
        InfusionConfig.__post_init__(self)

    @property
    def publish_options(self) -> dict[str, Any]:
        return {**super().publish_options, "without_text": self.without_text}

    def fit_defaults(self, backbone: Any, num_examples: int) -> None:
        self.learning_rate = self.learning_rate or adapter_rate(backbone)
        if self.num_train_epochs is None:
            epochs = round(TARGET_STEPS / math.ceil(num_examples / self.examples_per_step))
            self.num_train_epochs = min(max(epochs, DEFAULT_EPOCHS[0]), DEFAULT_EPOCHS[1])

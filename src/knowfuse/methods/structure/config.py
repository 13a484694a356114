from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...settings import setting
from ..config import InfusionConfig

WORD_TASKS = ("mlm", "mac", "plm")
LAMB_FROM = 1024
LAMB_LEARNING_RATE = 1e-3
SHORTEST_PASSAGE = 8


@dataclass
class StructureConfig(InfusionConfig):
    """`TrainingArguments`, `InfusionConfig`'s settings, and the method's own."""

    per_device_train_batch_size: int = setting(16, "Passages per step and device.")
    per_device_eval_batch_size: int = setting(16, "Passages per batch in the probe.")
    probe_fraction: float = setting(0.05, "Share of the documents that is trained on only after the probe.")
    max_probe_samples: int = setting(300, "Hold out about this many passages at most.")
    train_fraction: float = setting(1.0, "Train on this share of the passages that are not held out.")
    max_train_samples: int | None = setting(None, "Train on at most this many passages.")

    max_seq_length: int = setting(128, "Tokens per passage. Documents are packed to fill them.")
    word_task: str = setting("mlm", "mlm (masks), mac (similar words in place of masks) or plm (shuffled words).")
    mlm_probability: float = setting(0.15, "Share of the tokens that are chosen, by whole words.")
    structure_loss: bool = setting(True, "Rebuild characters from their parts, beside the word-level task.")
    balance_weight: float = setting(1.0, "Weight of rebuilding the sampled characters, rare and common alike.")
    sampled_characters: int = setting(128, "Characters drawn evenly from the vocabulary for each passage.")
    structure_length: int = setting(7, "Operators and components per character.")
    add_characters: bool = setting(True, "Add the corpus's characters that the backbone lacks to the vocabulary.")
    compose_characters: bool = setting(True, "Compose the table's other characters from their parts on the way in.")
    from_scratch: bool = setting(False, "Take only the backbone's config and tokenizer, and start from random weights.")
    lamb: bool | None = setting(None, f"Use LAMB and not --optim. Default: from {LAMB_FROM:,} passages per step.")

    def __post_init__(self) -> None:
        self.require(self.word_task in WORD_TASKS, "word_task", f"one of {', '.join(WORD_TASKS)}")
        self.require(0 < self.mlm_probability < 1, "mlm_probability", "above 0 and below 1")
        self.require(self.max_seq_length >= SHORTEST_PASSAGE, "max_seq_length", f"at least {SHORTEST_PASSAGE}")
        self.require(3 <= self.structure_length <= 64, "structure_length", "from 3 to 64")
        self.require(self.balance_weight >= 0, "balance_weight", "at least 0")
        self.require_positive("sampled_characters")
        super().__post_init__()

    def fit_defaults(self, backbone: Any, num_examples: int) -> None:
        if self.lamb is None:
            self.lamb = self.examples_per_step >= LAMB_FROM
        if self.lamb and self.learning_rate is None:
            # LAMB's rate is a share of each tensor's norm, and so must be larger than Adam's.
            self.learning_rate = LAMB_LEARNING_RATE
        super().fit_defaults(backbone, num_examples)

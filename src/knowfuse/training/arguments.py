"""`TrainingArguments` that are checked, and whose defaults follow from the hardware."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import torch
from accelerate.utils import patch_environment
from transformers import TrainingArguments
from transformers.integrations.fsdp import is_fsdp_enabled as loads_weights_once

from ..knowledge.hub_data import local_file
from ..settings import Checked, setting
from .output import file_digest

# Where and how a run computes, logs and saves. These change nothing in its weights but rounding.
_INERT = (
    *("output_dir", "run_name", "disable_tqdm", "report_to", "log", "save_", "hub_", "push_to_hub", "public"),
    *("without_text", "knowledge_license", "local_rank", "use_cpu", "dataloader_", "ddp_", "bf16", "fp16", "tf32"),
    *("per_device_", "gradient_accumulation", "gradient_checkpointing", "activation_checkpointing", "torch_compile"),
    "fsdp",
)


@dataclass
class Arguments(Checked, TrainingArguments):
    bf16: bool | None = setting(None, "Train in bfloat16. Default: where the GPU or CPU has instructions for it.")
    fp16: bool | None = setting(None, "Train in float16, with loss scaling. Default: on a GPU that lacks bfloat16.")
    warmup_steps: int | None = setting(None, "Default: a sixteenth of the steps.")
    optim: str = setting("adamw_torch_fused", "The optimizer.")
    logging_steps: float = setting(10, "Steps between updates of the loss.")
    save_strategy: str = setting("no", "When to keep intermediate models: no, steps or epoch. Resuming needs none.")
    save_only_model: bool = setting(True, "Always: intermediate models have no optimizer state.")
    save_minutes: float = setting(10.0, "Minutes between saves of the progress from which the same command resumes.")
    report_to: str = setting("none", "The experiment tracker to report to.")
    ddp_find_unused_parameters: bool | None = setting(False, "Not needed: every parameter gets a gradient.")
    ddp_broadcast_buffers: bool | None = setting(False, "Not needed: no buffer changes, and some are large.")
    push_to_hub: bool = setting(False, "At the end, publish the model as `knowfuse publish` does.")
    hub_model_id: str | None = setting(None, "The repository, as owner/name. Default: --output_dir's name, as yours.")
    public: bool = setting(False, "With --push_to_hub, let everyone see it. Without this, the repository is private.")

    warmup_share = 1 / 16

    def __post_init__(self) -> None:
        self.require(bool(self.output_dir), "output_dir", "given")
        self.require_positive("learning_rate", "num_train_epochs", "gradient_accumulation_steps")
        self.require_positive("per_device_train_batch_size", "per_device_eval_batch_size")
        self.require(self.save_minutes >= 0, "save_minutes", "at least 0")
        self.require(self.save_only_model, "save_only_model", "true: the same command resumes without such files")
        self.refuse("resume_from_checkpoint", "ignore_data_skip", because="the same command resumes")
        self.refuse("save_on_each_node", because="all machines share the output folder")
        self.refuse("hub_revision", because="models go to the main branch, with a tag")
        self.require(self.hub_strategy in ("every_save", "end"), "hub_strategy", "end: only the finished model goes up")
        self.require(not (self.public and self.hub_private_repo), "public", "left out with --hub_private_repo")
        self.public = self.public or self.hub_private_repo is False
        self.use_cpu: bool = self.use_cpu or not _has_accelerator()
        self._settle_precision()
        self.has_default_warmup = self.warmup_steps is None
        self.warmup_steps = self.warmup_steps or 0
        with self.announcing_precision():
            super().__post_init__()
        self.require(not loads_weights_once(), "fsdp_cpu_ram_efficient_loading", "false: each process runs the probe")

    def _settle_precision(self) -> None:
        if self.bf16 is None and not self.fp16:
            launched = os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
            default = _fastest_precision(self.use_cpu) if launched == "no" else launched
            self.bf16, self.fp16 = default == "bf16", default == "fp16" and self.fp16 is None
        self.bf16, self.fp16 = bool(self.bf16), bool(self.fp16)

    def announcing_precision(self) -> AbstractContextManager[None]:
        """transformers passes it on through the environment, where version 4 would leave it for the next run."""
        return patch_environment(accelerate_mixed_precision="bf16" if self.bf16 else "fp16" if self.fp16 else "no")

    def get_warmup_steps(self, num_training_steps: int) -> int:
        asked = super().get_warmup_steps(num_training_steps)
        return asked or (int(num_training_steps * self.warmup_share) if self.has_default_warmup else 0)

    def bearing_on_weights(self) -> dict[str, Any]:
        """The settings, given or default, that shape the result. A file counts by its content."""
        settings = {name: value for name, value in self.to_dict().items() if not name.startswith(_INERT)}
        files = {
            name: file_digest(local_file(each)) for name, each in settings.items() if each and name.endswith("_file")
        }
        return {
            **settings,
            **files,
            "default_warmup": self.has_default_warmup,
            "examples_per_step": self.per_device_train_batch_size and self.examples_per_step,
        }

    @property
    def publish_options(self) -> dict[str, Any]:
        return {"public": self.public}

    @property
    def examples_per_step(self) -> int:
        return self.train_batch_size * self.gradient_accumulation_steps * self.world_size


def rate_for_size(base_rate: float, config: Any) -> float:
    """Small encoders need larger steps than BERT-base: a 6-layer MiniLM four times as large."""
    return min(1e-3, base_rate * (12 * 768) / (config.num_hidden_layers * config.hidden_size))


def adapter_rate(config: Any) -> float:
    return min(2e-3, 1e-3 * 768 / config.hidden_size)


def _has_accelerator() -> bool:
    return torch.accelerator.is_available() or "PJRT_DEVICE" in os.environ


def _fastest_precision(on_cpu: bool) -> str:
    if on_cpu:
        return "bf16" if torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported() else "no"
    if not torch.cuda.is_available():
        return "no"
    if torch.cuda.is_bf16_supported(including_emulation=False):
        return "bf16"
    # Tensor cores came with Volta. On most GPUs before it, float16 is slower than float32.
    return "fp16" if torch.cuda.get_device_capability()[0] >= 7 else "no"

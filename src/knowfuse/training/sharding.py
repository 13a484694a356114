"""Training under FSDP. Probes, validation and saving see a whole model, as they do without it."""

from __future__ import annotations

import copy
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.distributed.fsdp import OffloadPolicy, fully_shard
from torch.distributed.tensor import DTensor, distribute_tensor
from torch.utils._pytree import tree_map_only
from transformers import TrainerCallback

from ..errors import InputError
from ..modeling.adapter_layers import Fusion
from .trainer import ExamplesTrainer

logger = logging.getLogger(__name__)


class ShardingTrainer(ExamplesTrainer):
    """Trains a sharded copy of the model, while the whole one waits in the CPU's memory."""

    is_fsdp_enabled: bool

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.is_deepspeed_enabled or (self.is_fsdp_enabled and not self.accelerator.is_fsdp2):
            raise InputError("only FSDP with `fsdp_version: 2` can shard a model; see examples/accelerate/fsdp.yaml")
        self.shards, self._whole = self.is_fsdp_enabled, self.model
        if self.shards:
            self._use(self._whole.to(self.args.device))
            self.callback_handler.callbacks.insert(0, _AroundTraining(self))
        elif os.environ.get("ACCELERATE_USE_FSDP") == "true":
            logger.info("FSDP is off, since accelerate uses it only on GPUs.")

    def train(self, *args: Any, **kwargs: Any) -> Any:
        if self.shards:
            # The two share their config, in which the stock heads settle things at the first step.
            twin = copy.deepcopy(self._whole.cpu(), {id(self._whole.config): self._whole.config})
            self._use(_sharded(twin, self.accelerator.state.fsdp_plugin))
        return super().train(*args, **kwargs)

    def create_optimizer(self, *args: Any, **kwargs: Any) -> Any:
        optimizer = super().create_optimizer(*args, **kwargs)
        self._optimized = [list(group["params"]) for group in optimizer.param_groups]
        return optimizer

    def mend_optimizer(self) -> None:
        """accelerate tells weights apart by their address, and so mixes up those whose shard is empty in a process.

        That process would then have other optimizer states than the rest, and they could not be gathered.
        """
        if self.shards:
            for group, weights in zip(self.optimizer.param_groups, self._optimized, strict=True):
                group["params"] = list(weights)

    def compute_loss(self, *args: Any, **kwargs: Any) -> Any:
        # accelerate adds autocast to every model but a sharded one.
        with self.accelerator.autocast():
            return super().compute_loss(*args, **kwargs)

    def save_model(self, *args: Any, **kwargs: Any) -> None:
        with self.unsharded():
            super().save_model(*args, **kwargs)

    @contextmanager
    def unsharded(self) -> Iterator[None]:
        """Within this, `model` is whole. Every process must enter it."""
        in_use = self.model
        self.gather_model()
        yield
        if in_use is not self.model:
            self._whole.cpu()
            self._use(in_use)

    def gather_model(self) -> None:
        if self.shards and self.model is not self._whole:
            self._whole.load_state_dict(gathered(self.model.state_dict()))
            self._use(self._whole.to(self.args.device))

    def _use(self, model: Any) -> None:
        self.model = self.model_wrapped = self.callback_handler.model = model
        self.is_fsdp_enabled = model is not self._whole


class _AroundTraining(TrainerCallback):
    def __init__(self, trainer: ShardingTrainer) -> None:
        self.trainer = trainer

    def on_train_begin(self, *args: Any, **kwargs: Any) -> None:
        self.trainer.mend_optimizer()

    def on_train_end(self, *args: Any, **kwargs: Any) -> None:
        self.trainer.gather_model()


def gathered(nest: Any) -> Any:
    """With whole tensors in place of sharded ones. Every process must call it."""
    return tree_map_only(DTensor, lambda shard: shard.full_tensor().cpu(), nest)


def sharded_like(weight: torch.Tensor, state: dict[str, Any]) -> dict[str, Any]:
    """An optimizer's whole state for one weight, cut as that weight is."""
    if not isinstance(weight, DTensor):
        return state
    cut = weight.device_mesh, weight.placements
    return {
        name: distribute_tensor(each, *cut) if getattr(each, "shape", None) == weight.shape else each
        for name, each in state.items()
    }


def _sharded(model: Any, plugin: Any) -> Any:
    """Layer by layer. accelerate would also set the embeddings apart, whose weights our losses read."""
    offload, modules = plugin.cpu_offload or OffloadPolicy(), list(model.modules())
    layers = {name for module in modules for name in getattr(module, "_no_split_modules", None) or ()}
    # A fusion's penalty reads its weights once all layers have run.
    reshards = plugin.reshard_after_forward and not any(isinstance(module, Fusion) for module in modules)
    for module in modules:
        if type(module).__name__ in layers and not hasattr(module, "word_embeddings"):
            fully_shard(module, reshard_after_forward=reshards, offload_policy=offload)
    return fully_shard(model, offload_policy=offload)

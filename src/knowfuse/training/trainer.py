"""A `Trainer` that batches by length, shows one quiet progress bar and saves no pickle."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import ProgressCallback, Trainer, TrainerCallback
from transformers.trainer import TRAINING_ARGS_NAME

from .. import __version__
from ..errors import InputError
from .examples import Examples
from .fillers import IS_FILLER, FilledCollator, FilledSampler, as_counted
from .output import whole_model
from .sentence_modules import SentenceModules
from .workload import Workload


class ExamplesTrainer(Trainer):
    """Its `train_dataset` is an `Examples`. `label` goes on the progress bar."""

    # Those of the model that it started from, which are saved beside the new one.
    sentence_modules = SentenceModules()

    def __init__(self, *args: Any, label: str = "Training", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label = label
        self.add_callback(_EpochTeller(self.train_dataset))
        if self.pop_callback(ProgressCallback):
            self.add_callback(_ProgressBar(self))

    def train(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().train(*args, **kwargs)
        finally:
            # A bar that is left open would be drawn again below the message that says why training stopped.
            for callback in self.callback_handler.callbacks:
                if isinstance(callback, _ProgressBar) and callback.training_bar is not None:
                    callback.training_bar.close()

    def workloads(self) -> list[Workload]:
        """All that a run has to compute."""
        return [self.train_dataset.workload(self.args)]

    def create_accelerator_and_postprocess(self) -> None:
        with self.args.announcing_precision():
            super().create_accelerator_and_postprocess()

    def environment(self) -> dict[str, Any]:
        device = self.args.device
        return {
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
            "threads": torch.get_num_threads(),
            "processes": self.args.world_size,
            "knowfuse": __version__,
            "transformers": transformers.__version__,
            "torch": str(torch.__version__),
        }

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        sampler, args = self.train_dataset.sampler(self.args.examples_per_step), self.args
        return FilledSampler(sampler, args.train_batch_size * args.world_size) if args.world_size > 1 else sampler

    def _get_collator_with_removed_columns(self, data_collator: Any, description: str | None = None) -> Any:
        collator = super()._get_collator_with_removed_columns(data_collator, description)
        return FilledCollator(collator, self.train_dataset)

    def _get_num_items_in_batch(self, batch_samples: list[Any], device: torch.device) -> Any:
        return super()._get_num_items_in_batch(list(map(as_counted, batch_samples)), device)

    def compute_loss(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        is_filler = inputs.pop(IS_FILLER, False)
        loss = super().compute_loss(model, inputs, *args, **kwargs)
        return 0 * loss if is_filler else loss

    def write_model(self, folder: Path, state_dict: Any) -> None:
        super()._save(str(folder), state_dict)
        # A pickle, and one that holds local paths. The report has the settings.
        (folder / TRAINING_ARGS_NAME).unlink(missing_ok=True)

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        check_finite(weight for weight in self.model.parameters() if weight.requires_grad)
        # transformers 5 calls this in every process.
        if self.args.should_save:
            with whole_model(output_dir or self.args.output_dir) as folder:
                self.write_model(folder, state_dict)
                self.sentence_modules.write(folder)


def check_finite(weights: Iterable[torch.Tensor]) -> None:
    if not all(weight.isfinite().all() for weight in weights):
        raise InputError("training diverged, so its weights were not saved; lower --learning_rate")


class _EpochTeller(TrainerCallback):
    def __init__(self, examples: Examples) -> None:
        self.examples = examples

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.examples.epoch = int(state.epoch or 0)


class _ProgressBar(ProgressCallback):
    """Shows the loss on the bar, beside the time left, and not as a line per update."""

    def __init__(self, trainer: ExamplesTrainer) -> None:
        super().__init__()
        self.trainer = trainer

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        super().on_train_begin(args, state, control, **kwargs)
        if self.training_bar is not None:
            self.training_bar.set_description(self.trainer.label)

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if self.training_bar is not None and "loss" in logs:
            parts = {key.removeprefix("loss_"): each for key, each in logs.items() if key.startswith("loss_")}
            shown = {"loss": logs["loss"], **(parts if len(parts) > 1 else {})}
            self.training_bar.set_postfix({key: f"{float(each):.3f}" for key, each in shown.items()}, refresh=False)

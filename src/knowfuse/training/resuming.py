"""Training that can be stopped at any moment, and ends with the weights of an unbroken run."""

from __future__ import annotations

import logging
import signal
import tempfile
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import gather_object
from transformers import TrainerCallback, TrainerState
from transformers.trainer import TRAINER_STATE_NAME
from transformers.trainer_utils import TrainOutput

from ..errors import InputError
from ..faults import Stopped
from .progress import load_progress, save_progress
from .sharding import ShardingTrainer, gathered, sharded_like
from .trainer import check_finite
from .workers import WorkerShield
from .workspace import Workspace, is_unfinished

logger = logging.getLogger(__name__)


class ResumingTrainer(ShardingTrainer):
    """Saves its progress in the workspace every `save_minutes`, and on Ctrl-C and SIGTERM.

    It does so between two steps, when any validation is over. Only the weights that train are saved, since the same
    job gives the others again.
    """

    def __init__(self, *args: Any, workspace: Workspace, progress_name: str = "progress", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.workspace, self.progress_file = workspace, workspace.folder / f"{progress_name}.safetensors"
        self._signal = 0
        self._shield = WorkerShield()
        self.add_callback(_BeforeEachStep(self))

    def own_progress(self) -> dict[str, Any]:
        """What a subclass needs besides weights, optimizer and schedule."""
        return {}

    def restore_own_progress(self, progress: dict[str, Any]) -> None:
        pass

    def train(self) -> TrainOutput:
        """Returns the whole run's loss and time. The progress stays until the model is saved."""
        return self.train_stage(self.progress_file)

    def train_stage(
        self, file: Path, total_steps: int = 0, earlier: TrainOutput | None = None, is_quiet: bool = False
    ) -> TrainOutput:
        """One loop of `Trainer`, whose progress is in `file`. Its steps, loss and time add to those of `earlier`."""
        with self.workspace.held(), self._deferring_signals(), self._shield.raised():
            self.check_machines()
            self._stage_file = file
            self._resumed = load_progress(file) if file.exists() else {}
            so_far = self._resumed or _totals_of(earlier)
            self._loss_sum = torch.tensor(so_far["loss_sum"], device=self.args.device)
            self._saved_at = time.perf_counter()
            self._began = self._saved_at - so_far["seconds"]
            if self._resumed:
                self._restore()
                if not is_quiet:
                    total_steps = total_steps or self.state.max_steps
                    logger.info(f"Resuming after step {self.state.global_step:,} of {total_steps:,}.")
            if "optimizer" in self._resumed or not self._resumed:
                self._run_loop(goes_on=bool(self._resumed or earlier))
                self._save_if_due(is_over=True)
            self._resumed = {}
            steps, seconds = self.state.global_step, time.perf_counter() - self._began
            loss = self._mean_loss_sum() / max(steps, 1)
            return TrainOutput(steps, loss, {"train_runtime": seconds, "train_loss": loss})

    def check_machines(self) -> None:
        try:
            self.accelerator.wait_for_everyone()
        except RuntimeError as error:
            # Only the first process checks the folder, and so it may have refused alone.
            raise InputError(f"another process has stopped, or cannot be reached: {error}") from error
        # One that saw no progress would start over, while the others go on.
        if not all(gather_object([self.workspace.folder.is_dir()])):
            raise InputError(f"{self.args.output_dir}: some machines cannot see it; choose a folder that all share")
        # Scaled gradients would be averaged with unscaled ones.
        if len(set(gather_object([self.args.fp16]))) > 1:
            raise InputError("only some of the GPUs lack bfloat16; give all machines --fp16, or --bf16 false")

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        ends_the_run = Path(output_dir or self.args.output_dir) == self.workspace.output_dir
        with (
            self.workspace.held(to_the_end=True)
            if ends_the_run and is_unfinished(self.args.output_dir)
            else nullcontext()
        ):
            super().save_model(output_dir, _internal_call)

    def get_train_dataloader(self) -> Any:
        loader = super().get_train_dataloader()
        self._shield.cover(loader)
        return loader

    def training_step(self, *args: Any, **kwargs: Any) -> torch.Tensor:
        loss = super().training_step(*args, **kwargs)
        self._loss_sum += loss
        return loss

    def before_step(self) -> None:
        self._save_if_due(is_over=False)
        # Dropout then follows from the step alone, so no random state has to be saved.
        torch.manual_seed(zlib.crc32(f"{self.args.seed} {self.args.process_index} {self.state.global_step}".encode()))

    def _restore(self) -> None:
        trainable, saved = self._trainable(), self._resumed["weights"]
        if {name: each.shape for name, each in trainable.items()} != {name: each.shape for name, each in saved.items()}:
            raise InputError(f"{self._stage_file}: has another model's weights; delete it, and training starts over")
        with torch.no_grad():
            for name, weight in trainable.items():
                weight.copy_(saved.pop(name))
        self.state = TrainerState(**self._resumed["state"])
        # transformers 4 would go back to the saved one.
        self.state.train_batch_size = self.args.train_batch_size
        self.restore_own_progress(self._resumed["own"])
        if self.accelerator.scaler and "scaler" in self._resumed:
            self.accelerator.scaler.load_state_dict(self._resumed["scaler"])

    def _run_loop(self, goes_on: bool) -> None:
        if not goes_on:
            super().train()
            return
        with tempfile.TemporaryDirectory() as folder:
            self.state.save_to_json(str(Path(folder, TRAINER_STATE_NAME)))
            super().train(resume_from_checkpoint=folder)

    def _save_if_due(self, is_over: bool) -> None:
        is_due = is_over or time.perf_counter() - self._saved_at >= 60 * self.args.save_minutes
        reasons = [not self._loss_sum.isfinite(), is_due, self._signal]
        if self.args.world_size > 1:
            reasons = self.accelerator.gather(torch.tensor([reasons], device=self.args.device)).amax(0).tolist()
        has_diverged, is_due, number = reasons
        if has_diverged:
            raise InputError(
                f"training diverged: the loss of step {self.state.global_step:,} is not finite, so that model was not "
                "saved; lower --learning_rate, in a new folder"
            )
        if (is_due or number) and self.state.global_step:
            self._save_progress(is_over)
        if number:
            raise Stopped(number, self.state.global_step)

    def _save_progress(self, is_over: bool) -> None:
        progress: dict[str, Any] = {
            "state": asdict(self.state),
            "weights": self._trainable(),
            "loss_sum": self._mean_loss_sum(),
            "seconds": time.perf_counter() - self._began,
            "own": self.own_progress(),
        }
        if not is_over:
            progress |= {"optimizer": self.optimizer.state_dict(), "schedule": self.lr_scheduler.state_dict()}
        # The scaler of float16 goes on into a later stage.
        if self.accelerator.scaler:
            progress["scaler"] = self.accelerator.scaler.state_dict()
        progress = gathered(progress)
        check_finite(progress["weights"].values())
        if self.args.should_save:
            save_progress(self._stage_file, progress)
        self._saved_at = time.perf_counter()

    def _trainable(self) -> dict[str, torch.nn.Parameter]:
        return {name: weight for name, weight in self.model.named_parameters() if weight.requires_grad}

    def _mean_loss_sum(self) -> float:
        return self.accelerator.reduce(self._loss_sum, "mean").item()

    @contextmanager
    def _deferring_signals(self) -> Iterator[None]:
        def defer(number: int, frame: Any) -> None:
            if self._signal == number == signal.SIGINT:
                raise KeyboardInterrupt
            self._signal = number

        self._signal = 0
        numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        handlers = {number: signal.signal(number, defer) for number in numbers}
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        if self._signal:
            # It came during the last save.
            signal.raise_signal(self._signal)

    # `Trainer` calls these when it resumes.

    def _load_optimizer_and_scheduler(self, checkpoint: str | None) -> None:
        if "optimizer" in self._resumed:
            self.mend_optimizer()
            optimizer = self._resumed["optimizer"]
            weights = [weight for group in self.optimizer.param_groups for weight in group["params"]]
            states = optimizer["state"].items()
            optimizer["state"] = {int(at): sharded_like(weights[int(at)], each) for at, each in states}
            self.optimizer.load_state_dict(self._resumed.pop("optimizer"))
            self.lr_scheduler.load_state_dict(self._resumed.pop("schedule"))

    def _load_from_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        pass

    _load_rng_state = _load_scaler = _load_from_checkpoint


def _totals_of(result: TrainOutput | None) -> dict[str, float]:
    if result is None:
        return {"loss_sum": 0.0, "seconds": 0.0}
    return {"loss_sum": result.training_loss * result.global_step, "seconds": result.metrics["train_runtime"]}


class _BeforeEachStep(TrainerCallback):
    def __init__(self, trainer: ResumingTrainer) -> None:
        self.trainer = trainer

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.trainer.before_step()

"""What every infusion does: probe, train, save, probe again, report."""

from __future__ import annotations

import json
from dataclasses import fields
from pathlib import Path
from typing import Any, ClassVar

import torch
import transformers
from transformers import ProgressCallback, Trainer, TrainerCallback, TrainingArguments
from transformers.trainer import TRAINING_ARGS_NAME

from .. import __version__
from ..errors import InputError
from .backbone import Backbone
from .config import InfusionConfig
from .examples import Examples, SimilarLengthSampler
from .output import REPORT_FILE

REPORT_FORMAT_VERSION = 1
_REPORTED_SETTINGS = ("learning_rate", "num_train_epochs", "max_steps", "examples_per_step", "bf16", "fp16", "seed")


class InfusionTrainer(Trainer):
    """A method's trainer takes `(model, args, knowledge)`, builds its examples, and implements the two hooks below."""

    method: ClassVar[str]
    config_class: ClassVar[type[InfusionConfig]]
    knowledge_class: ClassVar[Any]
    options_class: ClassVar[type]

    def __init__(self, backbone: Backbone, args: InfusionConfig, examples: Examples, **kwargs: Any) -> None:
        args.fit_defaults(backbone.model.config, len(examples))
        super().__init__(model=backbone.model, args=args, train_dataset=examples, **kwargs)
        self.backbone = backbone
        self.add_callback(_EpochTeller(examples))
        if self.pop_callback(ProgressCallback):
            self.add_callback(_ProgressBar())

    def measure(self, label: str) -> Any:
        """Probe the model as it is now. `label` goes on the progress bar."""
        raise NotImplementedError

    def findings(self, before: Any, after: Any) -> dict[str, Any]:
        """The report's `knowledge`, `probe` and whatever else the method has to say, from two measurements."""
        raise NotImplementedError

    def infuse(self) -> dict[str, Any]:
        """Do the whole job, and return the report that is written to `infusion_report.json`."""
        before = self._measure("Probe before")
        result = self.train(resume_from_checkpoint=self.args.resume_from_checkpoint)
        if not all(parameter.isfinite().all() for parameter in self.model.parameters()):
            raise InputError("training diverged, so nothing was saved; lower --learning_rate")
        self.save_model()
        report = {
            "format_version": REPORT_FORMAT_VERSION,
            "method": self.method,
            "backbone": self.backbone.name,
            **self.findings(before, self._measure("Probe after")),
            "training": {
                "steps": result.global_step,
                "loss": result.training_loss,
                "seconds": result.metrics["train_runtime"],
            },
            "settings": self._settings(),
            "environment": self._environment(),
        }
        if self.args.should_save:
            text = json.dumps(report, ensure_ascii=False, indent=2)
            Path(self.args.output_dir, REPORT_FILE).write_text(text + "\n", encoding="utf-8")
        return report

    def _measure(self, label: str) -> Any:
        self.model.eval()
        with torch.no_grad(), self.accelerator.autocast():
            return self.measure(label)

    def _settings(self) -> dict[str, Any]:
        """Our own settings and the stock ones that shape the result. Others may hold paths or tokens."""
        stock = {each.name for each in fields(TrainingArguments)}
        ours = [each.name for each in fields(self.args) if each.name not in stock and not each.name.endswith("_file")]
        return {name: getattr(self.args, name) for name in (*ours, *_REPORTED_SETTINGS)}

    def _environment(self) -> dict[str, Any]:
        device = self.args.device
        return {
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
            "threads": torch.get_num_threads(),
            "processes": self.args.world_size,
            "knowfuse": __version__,
            "transformers": transformers.__version__,
            "torch": str(torch.__version__),
        }

    def _get_train_sampler(self, train_dataset: Any = None) -> SimilarLengthSampler:
        return SimilarLengthSampler(self.train_dataset, self.args.examples_per_step)

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        super()._save(output_dir, state_dict)
        if self.args.should_save:
            # A pickle, and one that holds local paths. The report has the settings.
            Path(output_dir or self.args.output_dir, TRAINING_ARGS_NAME).unlink(missing_ok=True)


class _EpochTeller(TrainerCallback):
    def __init__(self, examples: Examples) -> None:
        self.examples = examples

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.examples.epoch = int(state.epoch or 0)


class _ProgressBar(ProgressCallback):
    """Shows the loss on the bar, beside the time left, and not as a line per update."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        super().on_train_begin(args, state, control, **kwargs)
        if self.training_bar is not None:
            self.training_bar.set_description("Training")

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if self.training_bar is not None and "loss" in logs:
            self.training_bar.set_postfix(loss=f"{float(logs['loss']):.3f}", refresh=False)

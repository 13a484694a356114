"""What every infusion has: its knowledge, its backbone and its report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, ClassVar

from transformers import TrainingArguments

from ..hub.trainer import PublishingTrainer
from ..training.formats import VERSIONS
from ..training.output import REPORT_FILE, write_json
from ..training.stages import TwoStageTrainer
from .backbone import Backbone
from .config import InfusionConfig

DIGEST_LENGTH = 16
_NOT_ABOUT_TRAINING = ("save_minutes", "public", "without_text", "knowledge_license")
_REPORTED_SETTINGS = ("learning_rate", "num_train_epochs", "max_steps", "examples_per_step", "bf16", "fp16", "seed")


class InfusionTrainer(PublishingTrainer, TwoStageTrainer):
    """A method's trainer takes `(model, args, knowledge)`, and implements `infuse`."""

    method: ClassVar[str]
    config_class: ClassVar[type[InfusionConfig]]
    knowledge_class: ClassVar[Any]
    options_class: ClassVar[type]
    # Such a trainer also takes a `corpus`.
    reads_corpus: ClassVar[bool] = False
    # With "corpus", it has knowledge of its own for when none is given.
    required_source: ClassVar[str] = "knowledge"
    # For comparisons: the settings under which the same text is trained on by plain MLM, for the same steps.
    plain_mlm: ClassVar[Mapping[str, Any]]
    plain_mlm_text: ClassVar[str] = "the same text"
    adds_adapters: ClassVar[bool] = False

    def __init__(
        self, backbone: Backbone, args: InfusionConfig, knowledge: Any, corpus: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(args=args, **{"model": backbone.model, **kwargs})
        self.backbone = backbone
        self.sentence_modules = backbone.sentence_modules
        read = {"body of knowledge": knowledge.digest(), **({"corpus": corpus.digest()} if corpus else {})}
        self.digests = {"method": self.method, "backbone": backbone.digest, **read}
        digest = "-".join(each[:DIGEST_LENGTH] for each in read.values())
        datasets = [*knowledge.datasets, *(corpus.datasets if corpus else ())]
        is_plain = all(getattr(args, name) == value for name, value in self.plain_mlm.items())
        control = "plain MLM took the place of the method" if is_plain else None
        backbone.note_infusion(self.method, knowledge.sources, datasets, args.knowledge_license, digest, control)

    @property
    def holds_text(self) -> bool:
        return not self.args.publish_options.get("without_text")

    def claim_workspace(self, **derived: Any) -> None:
        """Once the defaults are settled. `derived` is what else a resumed run must arrive at."""
        self.workspace.claim_for({**self.args.bearing_on_weights(), **derived}, self.digests)

    def outline(self) -> dict[str, Any]:
        """The part of the report that is known before training: `knowledge`, at least."""
        raise NotImplementedError

    def infuse(self) -> dict[str, Any]:
        """Probe, train, probe again, train on what was held out, and save. Returns `infusion_report.json`."""
        raise NotImplementedError

    def write_report(self, findings: dict[str, Any], result: Any) -> dict[str, Any]:
        """`findings` hold the `probe` and whatever else the method has to say. `result` is what `train` returned."""
        report = {
            "format_version": VERSIONS[REPORT_FILE],
            "method": self.method,
            "backbone": self.backbone.name,
            **self.outline(),
            **findings,
            "training": {
                "steps": result.global_step,
                "held_out_steps": result.metrics["held_out_steps"],
                "loss": result.training_loss,
                "seconds": result.metrics["train_runtime"],
            },
            "settings": reported_settings(self.args),
            "environment": self.environment(),
        }
        if self.args.should_save:
            write_json(Path(self.args.output_dir, REPORT_FILE), report)
        return report


def reported_settings(args: InfusionConfig) -> dict[str, Any]:
    """Our own settings and the stock ones that shape the result. Others may hold paths or tokens."""
    stock = {*(each.name for each in fields(TrainingArguments)), *_NOT_ABOUT_TRAINING}
    ours = [each.name for each in fields(args) if each.name not in stock and not each.name.endswith("_file")]
    return {name: getattr(args, name) for name in (*ours, *_REPORTED_SETTINGS)}

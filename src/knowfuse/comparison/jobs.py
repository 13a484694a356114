"""One infusion or one fine-tuning, in a folder whose name says all that went into it."""

from __future__ import annotations

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from ..hub.saved import Saved
from ..methods.trainer import InfusionTrainer
from ..tasks.config import FinetuneConfig
from ..tasks.data import TaskData
from ..tasks.trainer import FinetuneTrainer
from ..training.output import REPORT_FILE, RESULTS_FILE, write_json
from ..training.workspace import is_unfinished

RUN_FILE = "run.json"


@dataclass(eq=False)
class Job:
    stage: ClassVar[str]
    last_file: ClassVar[str]

    label: str
    folder: Path
    model: str
    settings: dict[str, Any]

    @property
    def is_done(self) -> bool:
        return (self.folder / self.last_file).is_file() and not is_unfinished(self.folder)

    def trainer(self, output_dir: Path) -> Any:
        raise NotImplementedError

    def run(self) -> None:
        raise NotImplementedError

    def clear(self) -> None:
        """Remove what a run that was stopped left behind, unless it can go on from there."""
        if self.folder.exists() and not is_unfinished(self.folder):
            shutil.rmtree(self.folder)


@dataclass(eq=False)
class InfusionJob(Job):
    stage = "infusing"
    last_file = REPORT_FILE

    method: type[InfusionTrainer]
    knowledge: Any
    corpus: Any
    corrupt_fraction: float

    def trainer(self, output_dir: Path) -> Any:
        args, knowledge = self.method.config_class(str(output_dir), **self.settings), self.knowledge
        if self.corrupt_fraction:
            knowledge = knowledge.shuffled(self.corrupt_fraction, args.seed)
        trainer_class: Any = self.method
        trainer = trainer_class(self.model, args, knowledge, **({"corpus": self.corpus} if self.corpus else {}))
        if self.corrupt_fraction:
            noted = trainer.model.config.knowfuse_infusions[-1]
            noted["control"] = f"{self.corrupt_fraction:.0%} of the knowledge was mixed up"
        return trainer

    def run(self) -> None:
        self.trainer(self.folder).infuse()

    def outcome(self) -> dict[str, Any]:
        saved = Saved(self.folder)
        probe = {key: saved.report["probe"].get(key) for key in ("metric", "n", "baseline", "before", "after")}
        about = {"folder": f"{self.folder.parent.name}/{self.folder.name}", "digest": saved.infusions[-1]["digest"]}
        return {**about, **saved.report["training"], "probe": probe}


@dataclass(eq=False)
class FinetuneJob(Job):
    """With an `infusion`, `model` is its folder."""

    stage = "fine-tuning"
    last_file = RUN_FILE

    data: TaskData
    infusion: InfusionJob | None
    keep_model: bool

    def trainer(self, output_dir: Path) -> FinetuneTrainer:
        return FinetuneTrainer(self.model, FinetuneConfig(str(output_dir), **self.settings), self.data)

    def run(self) -> None:
        trainer = self.trainer(self.folder)
        with trainer.workspace.held(to_the_end=True):
            trainer.finetune(save_model=self.keep_model)
            if trainer.args.should_save:
                # Copied here, so that the infusions can be deleted for their space.
                write_json(self.folder / RUN_FILE, {"infusion": self.infusion.outcome() if self.infusion else None})

    def outcome(self) -> dict[str, Any]:
        results, run = (json.loads((self.folder / name).read_bytes()) for name in (RESULTS_FILE, RUN_FILE))
        return {**results, **run, "folder": f"{self.folder.parent.name}/{self.folder.name}"}

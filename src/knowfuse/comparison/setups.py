"""The settings of a comparison's two stages, and the setups that sweeps and variants make of them."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import product
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..knowledge.corpora import CorpusOptions
from ..knowledge.hub_data import HubData
from ..methods import trainer_for
from ..settings import Checked, setting
from ..tasks.config import FinetuneConfig
from ..tasks.options import TaskOptions
from ..training.loading import public_name

MODEL = "model_name_or_path"
STAGES = ("infuse", "finetune")
MOST_SETUPS = 200
# Without a stage's name before them, these hold for both.
_MACHINE = (
    "save_minutes",
    "bf16",
    "fp16",
    "tf32",
    "use_cpu",
    "disable_tqdm",
    "report_to",
    "gradient_checkpointing",
    "torch_compile",
)
# Infusion has these from `TrainingArguments`, and no use for them.
_VALIDATION = ("metric_for_best_model", "eval_strategy", "eval_steps")
_SOURCES = ("_file", "_dir", "knowledge", "corpus", "network")
_OURS = {
    "output_dir": "each run gets its own folder in --output_dir",
    "seed": "give --seeds",
    "untrained_adapter": "it is one of --arms",
    "push_to_hub": "run `knowfuse publish` on the model that you choose, with --comparison",
    "method": "one comparison has one --method",
}


@dataclass
class KnowledgeSources(Checked):
    knowledge: list[str] | None = setting(None, "Knowledge files or folders.")
    corpus: list[str] | None = setting(None, "Text, for a method that reads some.")
    corrupt_fraction: float = setting(0.0, "Mix up this share of the infused arm's knowledge.")

    def __post_init__(self) -> None:
        self.require(0 <= self.corrupt_fraction <= 1, "corrupt_fraction", "from 0 to 1")


@dataclass
class TaskSources:
    train_file: list[str] | None = setting(None, "A task's labelled rows.")
    validation_file: list[str] | None = setting(None, "Chooses epochs and setups. With no --test_file, it is that.")
    test_file: list[str] | None = setting(None, "Scored once per run.")


def classes_of(method: str | None) -> dict[str, list[type]]:
    """Each stage's dataclasses of settings. The first is its `TrainingArguments`."""
    classes: dict[str, list[type]] = {"finetune": [FinetuneConfig, TaskSources, TaskOptions]}
    if method:
        trainer = trainer_for(method)
        corpus = [CorpusOptions] if trainer.reads_corpus else []
        classes["infuse"] = [trainer.config_class, KnowledgeSources, trainer.options_class, *corpus]
    return classes


def full_names(name: str, method: str | None) -> list[str]:
    """`stage.setting` for each stage that a name stands for. The stage may be left out where only one has it."""
    stage, _, bare = name.rpartition(".")
    if bare == MODEL and stage in ("", *STAGES):
        return [MODEL]
    if bare in _OURS:
        raise InputError(f"--{name} is not set in a comparison: {_OURS[bare]}")
    if name in _VALIDATION:
        return [f"finetune.{name}"]
    known = [f"{each}.{field}" for each, classes in classes_of(method).items() for field in _fields_of(classes)]
    found = [each for each in known if each == name or (not stage and each.endswith(f".{name}"))]
    if not found:
        close = difflib.get_close_matches(bare, {each.partition(".")[2] for each in known} - {bare}, 1, 0.8)
        hint = f"; did you mean {close[0]}?" if close else "" if method else "; infusion's settings need --method"
        raise InputError(f"--{name}: no such setting{hint}")
    if len(found) > 1 and bare not in _MACHINE:
        raise InputError(f"--{name}: both stages have it; give --infuse.{name} or --finetune.{name}")
    return found


@dataclass
class Setup:
    """One comparison of the arms. `varied` are the settings that set it apart from the others."""

    name: str
    settings: dict[str, Any]
    varied: dict[str, Any]

    @property
    def model(self) -> str:
        return str(self.settings[MODEL])

    def of_stage(self, stage: str) -> dict[str, Any]:
        return {name.partition(".")[2]: value for name, value in self.settings.items() if name.startswith(f"{stage}.")}


def setups_of(
    method: str | None,
    settings: Mapping[str, Any],
    sweep: Mapping[str, Sequence[Any]],
    variants: Mapping[str, Mapping[str, Any]],
) -> list[Setup]:
    """Each variant, with each combination of the swept values."""
    axes = dict(_flat(sweep))
    for name, values in axes.items():
        if not isinstance(values, list | tuple) or not values or len(set(map(repr, values))) < len(values):
            raise InputError(f"--sweep.{name} must be a list of different values")
    setups: list[Setup] = []
    for (variant, changes), *values in product((variants or {"": {}}).items(), *axes.values()):
        if len(setups) == MOST_SETUPS:
            raise InputError(f"the sweep has more than {MOST_SETUPS} setups")
        point = dict(zip(axes, values, strict=True))
        varied = _resolved(changes, method) | _resolved(point, method)
        name = ", ".join(filter(None, [variant, *(f"{name} {_as_text(name, value)}" for name, value in point.items())]))
        setups.append(Setup(name, _resolved(settings, method) | varied, varied))
        if not setups[-1].settings.get(MODEL):
            raise InputError(f"--{MODEL} must be given")
    return setups


def values_in(settings: Mapping[str, Any], options_class: type) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name in _fields_of([options_class])}


def published(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Reports get passed on, so files go by their names, and tokens are left out."""
    return {name: _published(name, value) for name, value in settings.items() if not name.endswith("_token")}


def _published(name: str, value: Any) -> Any:
    if isinstance(value, list | tuple) and all(isinstance(each, os.PathLike | str) for each in value):
        if not name.endswith("corpus") or all(HubData.parse(each) or Path(each).exists() for each in value[:1]):
            return [_published(name, each) for each in value]
    elif name == MODEL:
        return public_name(str(value))
    elif name.endswith(_SOURCES) and HubData.parse(value):
        return value
    elif isinstance(value, os.PathLike | str):
        return Path(value).name if name.endswith(_SOURCES) else str(value)
    elif isinstance(value, int | float | None) or name.endswith("_kwargs"):
        return value
    return type(value).__name__


def _as_text(name: str, value: Any) -> str:
    shown = _published(name, value)
    return " ".join(shown) if isinstance(shown, list) else str(shown)


def _fields_of(classes: list[type]) -> set[str]:
    return {field.name for each in classes for field in fields(each) if field.init}


def _flat(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        yield from ((f"{name}.{key}", each) for key, each in value.items()) if name in STAGES else [(name, value)]


def _resolved(settings: Mapping[str, Any], method: str | None) -> dict[str, Any]:
    return {full: value for name, value in _flat(settings) for full in full_names(name, method)}

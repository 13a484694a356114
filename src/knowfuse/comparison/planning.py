"""From setups, arms and seeds to jobs. All inputs are read and checked here, before anything trains."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..knowledge.corpora import Corpus, CorpusOptions
from ..knowledge.hub_data import with_split
from ..knowledge.readers import is_path
from ..methods import trainer_for
from ..tasks.config import FinetuneConfig
from ..tasks.data import TaskData
from ..tasks.options import TaskOptions
from ..training.loading import model_digest
from .arms import Arm
from .config import ComparisonConfig
from .fingerprints import fingerprint
from .jobs import FinetuneJob, InfusionJob
from .matching import match_rate
from .setups import KnowledgeSources, Setup, TaskSources, values_in

RUNS_FOLDER, INFUSIONS_FOLDER = "runs", "infusions"
TEST_SPLIT_SEED = 0


@dataclass
class Plan:
    """A setup's jobs: for each arm's name, one per seed. `score` is the one that the arms are compared by."""

    setup: Setup
    data: TaskData
    score: str
    jobs: dict[str, list[FinetuneJob]]
    match_rate: float | None


class Planner:
    """Setups that read the same files share what was read, and runs that are the same share a job."""

    def __init__(self, config: ComparisonConfig, arms: list[Arm]) -> None:
        self.config, self.arms, self.folder = config, arms, Path(config.output_dir)
        self.loaded: dict[str, tuple[Any, str]] = {}
        self.jobs: dict[Path, Any] = {}
        self.match_rates: dict[tuple[int, int], float] = {}
        self.model_digest = cache(model_digest)

    def plan(self, setup: Setup) -> Plan:
        settings = setup.of_stage("finetune")
        sources = values_in(settings, TaskSources)
        data, digest = self._once(self._load_task, **sources, **values_in(settings, TaskOptions))
        training = values_in(settings, FinetuneConfig)
        score = _checked(FinetuneConfig, training).score_for(data.task)
        jobs = {
            arm.name: [self._finetuning(setup, arm, seed, training, data, digest) for seed in self.config.all_seeds]
            for arm in self.arms
        }
        infusion = jobs[self.arms[1].name][0].infusion
        return Plan(setup, data, score, jobs, self._match_rate(infusion.knowledge, data) if infusion else None)

    def _match_rate(self, knowledge: Any, data: TaskData) -> float:
        if (key := (id(knowledge), id(data))) not in self.match_rates:
            self.match_rates[key] = match_rate(knowledge.all_names(), data.splits["train"].rows)
        return self.match_rates[key]

    def _finetuning(
        self, setup: Setup, arm: Arm, seed: int, training: Mapping[str, Any], data: TaskData, data_digest: str
    ) -> FinetuneJob:
        infusion_seed = self.config.all_seeds[0] if arm.infused_once else seed
        infusion = None if arm.infuse is None else self._infusion(setup, arm, infusion_seed)
        model = str(infusion.folder) if infusion else arm.checkpoint or setup.model
        settings, keep = {**training, **arm.finetune, "seed": seed}, self.config.keep_models
        start = infusion.folder.name if infusion else self.model_digest(model)
        key = fingerprint(_checked(FinetuneConfig, settings), start, data_digest, keep)
        folder = self._folder(RUNS_FOLDER, arm, seed, key)
        job = FinetuneJob(_label(setup, arm, seed), folder, model, settings, data, infusion, keep)
        return self.jobs.setdefault(folder, job)

    def _infusion(self, setup: Setup, arm: Arm, seed: int) -> InfusionJob:
        method, settings = trainer_for(self.config.method or ""), {**setup.of_stage("infuse"), **(arm.infuse or {})}
        sources = KnowledgeSources(**values_in(settings, KnowledgeSources))
        needed = method.required_source
        sources.require(getattr(sources, needed) is not None, needed, f"given for --method {method.method}")
        sources.require(method.reads_corpus or sources.corpus is None, "corpus", "left out: this method reads none")
        given = () if sources.knowledge is None else (sources.knowledge,)
        knowledge, digest = self._once(method.knowledge_class.load, *given, **values_in(settings, method.options_class))
        corpus, corpus_digest = None, ""
        if sources.corpus is not None:
            corpus, corpus_digest = self._once(Corpus.load, sources.corpus, **values_in(settings, CorpusOptions))
        training, fraction = values_in(settings, method.config_class) | {"seed": seed}, float(sources.corrupt_fraction)
        inputs = (method.method, self.model_digest(setup.model), digest, corpus_digest, fraction)
        folder = self._folder(
            INFUSIONS_FOLDER, arm, seed, fingerprint(_checked(method.config_class, training), *inputs)
        )
        job = InfusionJob(_label(setup, arm, seed), folder, setup.model, training, method, knowledge, corpus, fraction)
        return self.jobs.setdefault(folder, job)

    def _load_task(
        self, train_file: Any = None, validation_file: Any = None, test_file: Any = None, **options: Any
    ) -> Any:
        """The test set is one that chooses nothing, and the same for all seeds."""
        if train_file is None:
            raise InputError("--train_file must be given")
        if test_file is None:
            validation_file, test_file = None, with_split(validation_file, "validation")
        data = TaskData.load(train_file, validation_file, test_file, **options)
        if "test" not in data.splits:
            return data.with_split_off("test", self.config.test_fraction, TEST_SPLIT_SEED)
        if data.splits["test"].hidden_labels:
            raise InputError(
                f"{data.splits['test'].name}: its labels are hidden, so no arm can be judged on it; leave it out, "
                "and --validation_file or a share of --train_file is the test set"
            )
        return data

    def _once(self, load: Callable[..., Any], *sources: Any, **options: Any) -> tuple[Any, str]:
        """What `load` gives, and its digest."""
        key = repr([load, *map(_identity, sources), sorted((name, _identity(each)) for name, each in options.items())])
        if key not in self.loaded:
            loaded = load(*sources, **options)
            self.loaded[key] = loaded, loaded.digest()
        return self.loaded[key]

    def _folder(self, kind: str, arm: Arm, seed: int, key: str) -> Path:
        return self.folder / kind / f"{re.sub(r'[^A-Za-z0-9_]+', '_', arm.name)[:40]}-seed{seed}-{key}"


def _checked(config_class: Any, settings: Mapping[str, Any]) -> Any:
    try:
        return config_class("unused", **settings)
    except ValueError as error:
        raise InputError(str(error)) from error


def _identity(value: Any) -> str:
    """The `repr` of a table in memory shows only its ends."""
    parts = value if isinstance(value, list | tuple) else [value]
    return (
        repr(value) if all(is_path(each) or isinstance(each, int | float | None) for each in parts) else hex(id(value))
    )


def _label(setup: Setup, arm: Arm, seed: int) -> str:
    return ", ".join(filter(None, [setup.name, arm.name, f"seed {seed}"]))

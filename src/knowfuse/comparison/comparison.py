from __future__ import annotations

import gc
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import torch.distributed

from ..errors import InputError
from ..figures import duration
from ..hub.card import write_card
from ..hub.compared import part_about
from ..hub.saved import CONFIG_FILE, Saved
from ..hub_cache import pinned
from ..training.locking import LOCK_FILE, locked
from ..training.output import COMPARISON_FILE, check_output_dir, write_json
from .arms import arms_of
from .config import ComparisonConfig
from .forecast import forecast
from .jobs import Job
from .planning import Planner
from .report import write_reports
from .results import results_of
from .revisions import check_processes_agree, record_revisions, recorded_revisions
from .setups import setups_of

logger = logging.getLogger(__name__)

MARKER_FILE = ".comparison"


class Comparison:
    """Fine-tunes the backbone, the infused model and the controls over seeds, and says whether the knowledge helped.

    Args:
        config: The method, the arms, the seeds and the folder.
        settings: Those of `knowfuse infuse` and `knowfuse finetune`. One that both have goes in a mapping under
            "infuse" or "finetune". In place of files there may be tables in memory.
        sweep: Lists of values by setting. Each combination is a setup of its own.
        variants: Sets of settings by name, each a setup of its own.

    Example:
        >>> settings = {"model_name_or_path": "google-bert/bert-base-uncased", "knowledge": "glossary.csv",
        ...             "train_file": "train.csv", "finetune": {"num_train_epochs": 3}}
        >>> Comparison(ComparisonConfig("compared", "long_answer"), settings).run()["verdict"]
        'cannot tell'
    """

    def __init__(
        self,
        config: ComparisonConfig,
        settings: Mapping[str, Any],
        sweep: Mapping[str, Sequence[Any]] | None = None,
        variants: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self.config, self.folder, self.arms = config, Path(config.output_dir), arms_of(config)
        if not ((self.folder / MARKER_FILE).exists() or (self.folder / COMPARISON_FILE).exists()):
            check_output_dir(self.folder)
        planner = Planner(config, self.arms)
        setups = setups_of(config.method, settings, sweep or {}, variants or {})
        self.revisions = recorded_revisions(self.folder)
        with pinned(self.revisions):
            self.plans = [planner.plan(setup) for setup in setups]

    @property
    def is_main_process(self) -> bool:
        return not torch.distributed.is_initialized() or torch.distributed.get_rank() == 0

    def runs(self) -> list[Any]:
        """Every fine-tuning, seed by seed, so that a comparison which is stopped has whole seeds."""
        seeds = range(len(self.config.all_seeds))
        return list(dict.fromkeys(jobs[at] for at in seeds for plan in self.plans for jobs in plan.jobs.values()))

    def pending(self) -> list[Job]:
        """The jobs that are left, in their order."""
        needed = (job for run in self.runs() if not run.is_done for job in (run.infusion, run))
        return list(dict.fromkeys(job for job in needed if job and not job.is_done))

    @cached_property
    def forecast(self) -> dict[Job, float]:
        """The seconds that each job which is left should take."""
        with pinned(self.revisions):
            return forecast(self.plans, self.pending(), self.folder)

    def run(self) -> dict[str, Any]:
        """Run what is left, and write the reports. Returns `comparison.json`."""
        expected = self.forecast
        with self._holding_the_folder(), pinned(self.revisions):
            self._work_through({job: expected.get(job, 0.0) for job in self.pending()})
            results = results_of(self.config, self.arms, self.plans, self.revisions)
            if self.is_main_process:
                record_revisions(self.folder, self.revisions)
                write_json(self.folder / COMPARISON_FILE, results)
                write_reports(results, self.folder)
                self._add_to_cards(results)
        return results

    def _add_to_cards(self, results: dict[str, Any]) -> None:
        for job in dict.fromkeys(job for run in self.runs() for job in (run, run.infusion) if job):
            if (job.folder / CONFIG_FILE).exists():
                write_card(job.folder, part_about(Saved(job.folder), results, self.folder))

    def _work_through(self, expected: dict[Job, float]) -> None:
        """The time left is corrected by how long the finished jobs of each stage took."""
        jobs, taken = list(expected), dict[Job, float]()
        for at, job in enumerate(jobs):
            left = sum(expected[each] * _slowness(each.stage, taken, expected) for each in jobs[at:])
            logger.info(f"[{at + 1}/{len(jobs)}] {job.stage.capitalize()}: {job.label}. About {duration(left)} left.")
            started = time.perf_counter()
            _wait_for_everyone()
            check_processes_agree(self.revisions)
            if self.is_main_process:
                record_revisions(self.folder, self.revisions)
                job.clear()
            _wait_for_everyone()
            try:
                job.run()
            except InputError as error:
                raise InputError(f"{job.stage} {job.label}: {error}") from error
            # A trainer refers to itself, so its model would stay in memory beside the next.
            gc.collect()
            taken[job] = time.perf_counter() - started
        _wait_for_everyone()

    @contextmanager
    def _holding_the_folder(self) -> Iterator[None]:
        """A second comparison would take this one's unfinished run for a dead one's, and clear it."""
        _wait_for_everyone()
        if not self.is_main_process:
            yield
            return
        with locked(self.folder / LOCK_FILE, self.folder):
            (self.folder / MARKER_FILE).touch()
            yield


def _slowness(stage: str, taken: Mapping[Job, float], expected: Mapping[Job, float]) -> float:
    alike = [job for job in taken if job.stage == stage and expected[job]]
    return sum(taken[job] for job in alike) / sum(expected[job] for job in alike) if alike else 1.0


def _wait_for_everyone() -> None:
    if torch.distributed.is_initialized():
        torch.distributed.barrier()

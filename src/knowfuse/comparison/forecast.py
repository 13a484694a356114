"""How long the jobs will take, from a few batches that are timed on this machine."""

from __future__ import annotations

import copy
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import torch

from ..training.output import scratch_folder
from ..training.workload import Workload
from .jobs import FinetuneJob, Job
from .planning import Plan

# A CPU's time grows in step with the tokens, so a small batch tells that of a large one.
CPU_TOKENS_TIMED = 512
SECONDS_TIMED = 0.2


def forecast(plans: Sequence[Plan], pending: Sequence[Job], output_dir: Path) -> dict[Job, float]:
    """Seconds per pending job, if none stops early. It builds a trainer of each kind, which checks the settings."""
    seconds: dict[Job, float] = {}
    with scratch_folder(output_dir) as scratch, _quiet():
        for plan in plans:
            if runs := [job for jobs in plan.jobs.values() for job in jobs if job in pending and job not in seconds]:
                seconds |= _forecast_setup(plan, runs, Path(scratch))
    return {job: seconds[job] for job in pending}


@contextmanager
def _quiet() -> Iterator[None]:
    """A trainer that is built says that it is about to train."""
    logger = logging.getLogger("knowfuse")
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        logger.setLevel(level)


def _forecast_setup(plan: Plan, runs: list[FinetuneJob], scratch: Path) -> dict[Job, float]:
    """Controls are taken to cost what the infused arm does."""
    backbone, subject, *_ = (jobs[0] for jobs in plan.jobs.values())
    tuner, loading = _timed(lambda: backbone.trainer(scratch))
    pace, workloads = _Pace(tuner.model.base_model, tuner), tuner.workloads()
    as_backbone = loading + pace.seconds(workloads)
    seconds: dict[Job, float] = {job: as_backbone for job in runs if not job.infusion}
    for job in {job.model: job for job in runs if not job.infusion and job.model != backbone.model}.values():
        other = job.trainer(scratch)
        taken = loading + _Pace(other.model.base_model, other).seconds(other.workloads())
        seconds |= {each: taken for each in runs if each.model == job.model}
    if (infusion := subject.infusion) and (infused := [job for job in runs if job.infusion]):
        infuser, preparing = _timed(lambda: infusion.trainer(scratch))
        infusing = preparing + pace.seconds(infuser.workloads())
        tuning = loading + _Pace(infuser.model.base_model, tuner).seconds(workloads)
        seconds |= dict.fromkeys(infused, tuning) | {job.infusion: infusing for job in infused if job.infusion}
    return seconds


class _Pace:
    """Times a copy of an encoder on made-up tokens, with the trainer's device and precision."""

    def __init__(self, encoder: Any, trainer: Any) -> None:
        self.device, self.autocast = trainer.args.device, trainer.accelerator.autocast
        self.encoder = copy.deepcopy(encoder).to(self.device).requires_grad_(True)
        self.batch_seconds = cache(self._batch_seconds)
        self.optimizer = torch.optim.AdamW(self.encoder.parameters(), fused=self.device.type in ("cpu", "cuda"))

    def seconds(self, workloads: Sequence[Workload]) -> float:
        total = 0.0
        for work in (each for each in workloads if each.inputs and each.mean_length):
            # Lengths are rounded, so that a few shapes serve all workloads.
            length = min(1 << round(work.mean_length).bit_length() - 1, self.encoder.config.max_position_embeddings - 2)
            size = (
                min(work.batch_size, max(1, CPU_TOKENS_TIMED // length))
                if self.device.type == "cpu"
                else work.batch_size
            )
            total += work.inputs * work.mean_length / (size * length) * self.batch_seconds(size, length, work.steps > 0)
        return total + sum(work.steps for work in workloads) * self._steady(self._step)

    def _batch_seconds(self, size: int, length: int, trains: bool) -> float:
        def run() -> None:
            with torch.set_grad_enabled(trains), self.autocast():
                states = self.encoder.train(trains)(input_ids=tokens, **segments)[0]
            if trains:
                states.float().mean().backward()

        tokens = torch.randint(5, min(100, self.encoder.config.vocab_size), (size, length), device=self.device)
        segments = {"token_type_ids": 0 * tokens} if getattr(self.encoder.config, "mechanisms", None) else {}
        return self._steady(run)

    def _step(self) -> None:
        torch.nn.utils.clip_grad_norm_(self.encoder.parameters(), 1)
        self.optimizer.step()

    def _steady(self, run: Callable[[], None]) -> float:
        """The first call pays for memory, and is not counted."""

        def finished() -> None:
            run()
            if self.device.type != "cpu":
                torch.accelerator.synchronize()

        finished()
        times = [_timed(finished)[1]]
        while sum(times) < SECONDS_TIMED and len(times) < 5:
            times.append(_timed(finished)[1])
        return sum(times) / len(times)


def _timed(run: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return run(), time.perf_counter() - started

"""Running the sides of a pair in turn, and their ratios."""

from __future__ import annotations

import gc
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import torch
from accelerate.utils import send_to_device
from transformers import PrinterCallback

# Does a round's work, and returns what that cost. The round's number chooses the data.
Side = Callable[[int], float]
DTYPES = {"fp16": torch.float16, "bf16": torch.bfloat16}


@dataclass
class Setup:
    """`size` scales the work of a round."""

    data: Path
    english: str
    chinese: str
    rounds: int
    size: float
    scratch: Path
    device: str = "cpu"
    precision: str = "fp32"

    def settings(self, **own: Any) -> dict[str, Any]:
        """For our configs and the peers' `TrainingArguments` alike."""
        quiet = {"report_to": "none", "save_strategy": "no", "disable_tqdm": True}
        machine = {"use_cpu": self.device == "cpu", **{name: self.precision == name for name in DTYPES}}
        return {"output_dir": tempfile.mkdtemp(dir=self.scratch), "num_train_epochs": 1, **quiet, **machine, **own}

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device, DTYPES.get(self.precision), enabled=self.precision in DTYPES)

    def on_device(self, batch: Any) -> Any:
        return send_to_device(dict(batch), self.device)

    def count(self, usual: int) -> int:
        return max(2, round(usual * self.size))

    def compare(self, work: str, ours: Side, peer: Side, floor: Side | None = None, unit: str = "s") -> None:
        sides = [ours, peer, *filter(None, [floor])]
        costs: dict[Side, list[float]] = {side: [] for side in sides}
        for number in range(self.rounds):
            for side in sides[:: -1 if number % 2 else 1]:
                gc.collect()
                costs[side].append(side(number))

        def ratio(above: Side, below: Side) -> str:
            ratios = [a / b for a, b in zip(costs[above], costs[below], strict=True)]
            return f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"

        line = f"{work}: ours {median(costs[ours]):,.2f} {unit}, peer / ours {ratio(peer, ours)}"
        print(line + (f", ours / floor {ratio(ours, floor)}" if floor else ""), flush=True)


def seconds(run: Callable[..., Any], *args: Any) -> float:
    started = _now()
    run(*args)
    return _now() - started


def _now() -> float:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def epoch_seconds(trainer: Any) -> float:
    """All steps with their data, without what a trainer does once before and after."""
    clock = _EpochClock()
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(clock)
    trainer.train()
    return clock.seconds


class _EpochClock(PrinterCallback):
    seconds = 0.0

    def on_log(self, *args: Any, **kwargs: Any) -> None:
        pass

    def on_epoch_begin(self, *args: Any, **kwargs: Any) -> None:
        self.began = _now()

    def on_epoch_end(self, *args: Any, **kwargs: Any) -> None:
        self.seconds += _now() - self.began


def floor_seconds(setup: Setup, backbone: Any, tokens: int, rows: int, batch_size: int, trains: bool = True) -> float:
    """The backbone alone on that many tokens, in rows of equal length: no padding, head or optimizer."""

    def run() -> None:
        for batch in torch.full((rows, round(tokens / rows)), 7, device=setup.device).split(batch_size):
            with torch.set_grad_enabled(trains), setup.autocast():
                states = backbone.train(trains)(batch)[0]
            if trains:
                states.square().mean().backward()
                backbone.zero_grad()

    backbone.to(setup.device)
    return seconds(run) * tokens / (rows * round(tokens / rows))

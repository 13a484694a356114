"""Running the sides of a pair in turn, and their ratios."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import torch
from transformers import PrinterCallback

# Does a round's work, and returns what that cost. The round's number chooses the data.
Side = Callable[[int], float]
QUIET = {"report_to": "none", "save_strategy": "no", "disable_tqdm": True, "use_cpu": True, "bf16": False}


@dataclass
class Setup:
    """`size` scales the work of a round."""

    data: Path
    english: str
    chinese: str
    rounds: int
    size: float
    scratch: Path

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
    started = time.perf_counter()
    run(*args)
    return time.perf_counter() - started


def epoch_seconds(trainer: Any) -> float:
    """All steps with their data, without what a trainer does once before and after."""
    clock = _EpochClock()
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(clock)
    trainer.train()
    return clock.ended - clock.began


class _EpochClock(PrinterCallback):
    def on_log(self, *args: Any, **kwargs: Any) -> None:
        pass

    def on_train_begin(self, *args: Any, **kwargs: Any) -> None:
        self.began = time.perf_counter()

    def on_step_end(self, *args: Any, **kwargs: Any) -> None:
        self.ended = time.perf_counter()


def floor_seconds(backbone: Any, tokens: int, rows: int, batch_size: int, trains: bool = True) -> float:
    """The backbone alone on that many tokens, in rows of equal length: no padding, head or optimizer."""

    def run() -> None:
        for batch in torch.full((rows, round(tokens / rows)), 7).split(batch_size):
            with torch.set_grad_enabled(trains):
                states = backbone.train(trains)(batch)[0]
            if trains:
                states.square().mean().backward()
                backbone.zero_grad()

    return seconds(run) * tokens / (rows * round(tokens / rows))

"""Training in two stages: without the items that a probe holds out, and after the probe with them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from random import Random
from typing import Any, NamedTuple, TypeVar

from torch.utils.data import Sampler, SequentialSampler
from transformers.trainer_utils import TrainOutput

from ..figures import BEFORE_HELD_OUT, SAVED
from .arguments import Arguments
from .examples import Examples, even_stride
from .resuming import ResumingTrainer
from .workload import Workload

Measured = TypeVar("Measured")

# Of this many examples in the second stage, one is held out. The rest keep the model from forgetting.
DRAWS_PER_HELD_OUT = 2


class Steps(NamedTuple):
    first: int
    second: int


def plan_steps(args: Arguments, trained: int, held_out: int) -> Steps:
    """Held-out examples are seen as often as the others. `max_steps` is shared between the stages."""
    first_per_epoch = math.ceil(trained / args.examples_per_step)
    second_per_epoch = DRAWS_PER_HELD_OUT * held_out / args.examples_per_step
    if args.max_steps <= 0:
        epochs = args.num_train_epochs
        return Steps(math.ceil(epochs * first_per_epoch), math.ceil(epochs * second_per_epoch))
    epochs = args.max_steps / (first_per_epoch + second_per_epoch)
    second = min(math.ceil(epochs * second_per_epoch), args.max_steps - 1)
    return Steps(args.max_steps - second, second)


def workload_of_stages(args: Arguments, trained: Examples, held_out: int) -> Workload:
    """That of one process, in both stages."""
    steps = plan_steps(args, len(trained), held_out)
    first = trained.workload(args)
    inputs = first.inputs / first.steps * steps.first + steps.second * args.examples_per_step / args.world_size
    return first._replace(inputs=inputs, steps=sum(steps))


class SecondStageExamples(Examples):
    """Held-out examples in turn with replayed ones. Each set is gone through whole before any of it comes again.

    They are one long epoch, whose first `start` places stand for the first stage. `Trainer` skips those as it does
    when it resumes, and so it goes on counting steps where that stage ended.
    """

    def __init__(self, held_out: Examples, replayed: Examples, start: int, count: int) -> None:
        super().__init__(start + count, held_out.seed)
        self.held_out = held_out
        self.replayed = replayed
        self.start = start

    def sampler(self, examples_per_step: int) -> Sampler[int]:
        return SequentialSampler(self)

    def build(self, index: int, random: Random) -> Any:
        held_out_so_far, place = divmod(index - self.start, DRAWS_PER_HELD_OUT)
        if place == 0:
            return self._draw(self.held_out, held_out_so_far, random)
        return self._draw(self.replayed, index - self.start - held_out_so_far - 1, random)

    def _draw(self, examples: Examples, number: int, random: Random) -> Any:
        size = len(examples)
        epoch, place = divmod(number, size)
        turn = Random(f"{self.seed} {epoch}").getrandbits(63)
        return examples.build((place + turn) * even_stride(size) % size, random)


class TwoStageTrainer(ResumingTrainer):
    """After `train_dataset`, it trains on `held_out` too, so that the saved model has all of the knowledge.

    The second stage has an optimizer and a schedule of its own. The first stage's last weights stay on the disk, so
    a run that resumes in the second measures them again, and reports what an unbroken run does.

    Args:
        held_out: The examples that the probe asks about. Without any, there is no second stage.
        replayed: The trained examples as the second stage has them. Default: `train_dataset`.
    """

    optimizer: Any

    def __init__(
        self, *args: Any, held_out: Examples | None = None, replayed: Examples | None = None, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.held_out = held_out
        self.replayed = replayed or self.train_dataset
        self._given_optimizer = self.optimizer
        self._second_progress_file = self.progress_file.with_suffix(".second.safetensors")
        self._steps_before = 0

    @property
    def planned_steps(self) -> Steps:
        return plan_steps(self.args, len(self.train_dataset), len(self.held_out or ()))

    @property
    def probed_model(self) -> str:
        """Which model the probe between the stages measures, as a report names it."""
        return BEFORE_HELD_OUT if self.planned_steps.second else SAVED

    def workloads(self) -> list[Workload]:
        return [workload_of_stages(self.args, self.train_dataset, len(self.held_out or ()))]

    def train(self) -> TrainOutput:
        return self.train_and_probe(lambda: None)[0]

    def train_and_probe(self, probe: Callable[[], Measured]) -> tuple[TrainOutput, Measured]:
        """Both stages, and what `probe` returns between them. Every process calls it, and the model is whole."""
        steps = self.planned_steps
        is_past_first = self._second_progress_file.exists()
        with self.workspace.held():
            with _changed(self.args, max_steps=steps.first if self.args.max_steps > 0 else -1):
                result = self.train_stage(self.progress_file, total_steps=sum(steps), is_quiet=is_past_first)
            measured = probe()
            if steps.second:
                self.prepare_for_held_out()
                result = self._train_second_stage(steps, result)
        return result._replace(metrics={**result.metrics, "held_out_steps": steps.second}), measured

    def prepare_for_held_out(self) -> None:
        """Runs after the probe, also in a resumed run. It may change anything but which weights train."""

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> Any:
        return super().create_scheduler(num_training_steps - self._steps_before, optimizer)

    def discard_progress(self) -> None:
        """Once the result is saved elsewhere."""
        self._second_progress_file.unlink(missing_ok=True)
        self.progress_file.unlink(missing_ok=True)

    def _train_second_stage(self, steps: Steps, first: TrainOutput) -> TrainOutput:
        assert self.held_out is not None
        per_step = self.args.examples_per_step
        total = first.global_step + steps.second
        examples = SecondStageExamples(
            self.held_out, self.replayed, first.global_step * per_step, steps.second * per_step
        )
        warmup = self.args.get_warmup_steps(steps.first) * steps.second // steps.first
        self.state = replace(self.state, epoch=0)
        self.lr_scheduler = None
        self.optimizer = self._given_optimizer
        if self.optimizer:
            self.optimizer.state.clear()
        with (
            _changed(self.args, max_steps=total, warmup_steps=warmup),
            _changed(self, train_dataset=examples, _steps_before=first.global_step, label=f"{self.label} on all"),
        ):
            return self.train_stage(self._second_progress_file, total_steps=total, earlier=first)


@contextmanager
def _changed(owner: object, **values: object) -> Iterator[None]:
    kept = {name: getattr(owner, name) for name in values}
    vars(owner).update(values)
    try:
        yield
    finally:
        vars(owner).update(kept)

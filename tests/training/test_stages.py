import signal
from collections import Counter

import pytest
import torch
from transformers import TrainerCallback

from knowfuse.faults import Stopped
from knowfuse.training.arguments import Arguments
from knowfuse.training.examples import Examples
from knowfuse.training.stages import TwoStageTrainer
from knowfuse.training.workspace import Workspace

TRAINED, HELD_OUT = range(38), range(38, 44)


class Numbers(Examples):
    def __init__(self, numbers):
        super().__init__(len(numbers), seed=0)
        self.numbers = numbers

    def build(self, index, random):
        return self.numbers[index]

    def sampler(self, examples_per_step):
        return torch.utils.data.SequentialSampler(self)

    def mean_length(self):
        return 1


class Table(torch.nn.Module):
    """Learns a 1 for each number that it is shown."""

    def __init__(self):
        super().__init__()
        self.values = torch.nn.Parameter(torch.zeros(44))
        self.seen = []

    def forward(self, numbers):
        self.seen += numbers.tolist()
        values = torch.nn.functional.dropout(self.values, 0.1, self.training)
        return {"loss": (values[numbers] - 1).square().mean()}


class StopAfter(TrainerCallback):
    def __init__(self, step):
        self.step = step

    def on_step_end(self, args, state, control, **kwargs):
        if state.global_step == self.step:
            signal.raise_signal(signal.SIGTERM)


def make(folder, held_out=HELD_OUT, callbacks=None, optimizer=None, **settings):
    defaults = {"per_device_train_batch_size": 2, "gradient_accumulation_steps": 2, "num_train_epochs": 3}
    args = Arguments(str(folder), learning_rate=0.1, use_cpu=True, bf16=False, disable_tqdm=True, **defaults | settings)
    workspace = Workspace(folder, True)
    workspace.claim_for({}, {})
    model = Table()
    return TwoStageTrainer(
        model,
        args,
        lambda numbers: {"numbers": torch.tensor(numbers)},
        Numbers(TRAINED),
        held_out=Numbers(held_out),
        workspace=workspace,
        callbacks=callbacks,
        optimizers=(optimizer and optimizer(model.parameters(), lr=0.1), None),
    )


def run(trainer):
    return trainer.train_and_probe(lambda: trainer.model.values.tolist())


def test_held_out_items_are_learned_after_the_probe_and_as_often_as_the_others(tmp_path):
    trainer = make(tmp_path)
    result, probed = run(trainer)
    assert not any(probed[at] for at in HELD_OUT)
    assert (trainer.model.values[HELD_OUT] > 0).all()
    first, second = Counter(trainer.model.seen[:114]), Counter(trainer.model.seen[114:])
    assert first == dict.fromkeys(TRAINED, 3)
    assert [second.pop(at) for at in HELD_OUT] == [3] * 6
    assert list(second.values()) == [1] * 18
    assert (result.global_step, result.metrics["held_out_steps"], trainer.probed_model) == (39, 9, "before_held_out")
    assert trainer.workloads()[0][::3] == (len(trainer.model.seen), 39)


@pytest.mark.parametrize(("steps", "held_out", "second"), [(26, HELD_OUT, 6), (2, HELD_OUT, 1), (26, (), 0)])
def test_max_steps_counts_both_stages(tmp_path, steps, held_out, second):
    trainer = make(tmp_path, held_out, max_steps=steps)
    result = trainer.train()
    assert (result.global_step, result.metrics["held_out_steps"]) == (steps, second)
    assert (trainer.args.max_steps, trainer.workloads()[0].steps) == (steps, steps)
    assert trainer.probed_model == ("before_held_out" if second else "saved")


def test_each_stage_has_a_whole_schedule_and_the_optimizer_that_was_given(tmp_path):
    trainer = make(tmp_path, optimizer=torch.optim.RMSprop, logging_steps=1, warmup_steps=10)
    trainer.train()
    rates = [each["learning_rate"] for each in trainer.state.log_history if "learning_rate" in each]
    assert (rates.index(0.1), rates.index(0.1, 11), len(rates)) == (10, 33, 39)
    assert max(rates[29], rates[-1]) < 0.02
    assert isinstance(trainer.optimizer.optimizer, torch.optim.RMSprop)


@pytest.mark.parametrize("step", [4, 30, 31, 35, 39])
def test_stopped_in_either_stage_it_ends_as_an_unbroken_run(tmp_path, step):
    unbroken = make(tmp_path / "unbroken")
    expected, expected_probe = run(unbroken)
    with pytest.raises(Stopped, match=f"after step {step};"):
        run(make(tmp_path / "out", callbacks=[StopAfter(step)]))
    resumed = make(tmp_path / "out")
    result, probed = run(resumed)
    assert resumed.model.seen == unbroken.model.seen[len(unbroken.model.seen) - len(resumed.model.seen) :]
    assert len(resumed.model.seen) <= 4 * (39 - step)
    assert torch.equal(resumed.model.values, unbroken.model.values)
    assert (probed, result[:2]) == (expected_probe, expected[:2])

from unittest import mock

import pytest
import torch

from knowfuse.errors import InputError
from knowfuse.faults import Stopped
from knowfuse.training.arguments import Arguments
from tests.samples import SENSES


@pytest.fixture(autouse=True)
def environment():
    with mock.patch.dict("os.environ", ACCELERATE_MIXED_PRECISION="no") as patched:
        yield patched


@pytest.mark.parametrize(
    ("generation", "given", "launched", "expected"),
    [
        (8, {}, "no", "bf16"),
        (7, {}, "no", "fp16"),
        (6, {}, "no", None),
        (8, {"fp16": True}, "no", "fp16"),
        (8, {"bf16": False}, "no", None),
        (7, {"bf16": False}, "no", None),
        (7, {"fp16": False}, "no", None),
        (8, {}, "fp16", "fp16"),
        (8, {"bf16": False}, "bf16", None),
        (8, {"bf16": True}, "fp16", "bf16"),
    ],
)
def test_the_precision_follows_the_gpu_unless_it_is_chosen(environment, generation, given, launched, expected):
    environment["ACCELERATE_MIXED_PRECISION"] = launched
    gpu = {
        "is_available": lambda: True,
        "is_bf16_supported": lambda including_emulation=True: including_emulation or generation >= 8,
        "get_device_capability": lambda: (generation, 0),
    }
    with (
        mock.patch.multiple(torch.cuda, **gpu),
        mock.patch("torch.accelerator.is_available", lambda: True),
        mock.patch("transformers.TrainingArguments.__post_init__"),
    ):
        args = Arguments("out", **given)
    assert (args.bf16, args.fp16) == (expected == "bf16", expected == "fp16")


def test_a_runs_precision_is_not_left_for_the_next(make_trainer):
    assert [make_trainer(SENSES, bf16=each).accelerator.mixed_precision for each in (True, False)] == ["bf16", "no"]


def test_a_resumed_run_has_the_loss_scale_that_it_had_reached(make_trainer, tmp_path):
    def scaled():
        trainer = make_trainer(SENSES, output_dir=str(tmp_path), max_steps=6, save_minutes=0, max_grad_norm=0)
        trainer.accelerator.scaler = torch.amp.GradScaler("cpu", init_scale=2, growth_interval=1)
        return trainer

    stopped, before_step = scaled(), type(scaled()).before_step

    def stop_after_four():
        before_step(stopped)
        if stopped.state.global_step == 4:
            raise Stopped(15, 4)

    stopped.before_step = stop_after_four
    with pytest.raises(Stopped):
        stopped.train()
    (resumed := scaled()).train()
    assert resumed.accelerator.scaler.get_scale() == 2 * 2**6


def test_fsdp_that_would_load_the_weights_in_one_process_only_is_refused(environment):
    environment.update(ACCELERATE_USE_FSDP="true", FSDP_CPU_RAM_EFFICIENT_LOADING="true")
    with (
        mock.patch("torch.distributed.is_initialized", lambda: True),
        mock.patch("transformers.TrainingArguments.__post_init__"),
        pytest.raises(InputError, match="fsdp_cpu_ram_efficient_loading must be false"),
    ):
        Arguments("out")

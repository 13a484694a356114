"""Checks three methods' models on a GPU against the CPU, then runs the benchmarks there. Downloads nothing."""

from __future__ import annotations

import argparse
import copy
import importlib.util
import math
import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoModel, PrinterCallback

from . import made_up
from .speed import trainers
from .speed.__main__ import NEED_ADAPTERS, WORK, run
from .speed.timing import Setup

# The most relative difference from the CPU's float32, in an output or its gradient.
TOLERANCES = {"fp32": 0.002, "fp16": 0.03, "bf16": 0.1}
HEADS = ["MaskedLM", "SequenceClassification", "TokenClassification", "QuestionAnswering", "MultipleChoice"]
# As a loss scaler does, or small gradients would vanish in float16.
LOSS_SCALE = 256
SHORT = {"max_steps": 3, "max_probe_samples": 8, "max_train_samples": 64, "per_device_train_batch_size": 8}


def differences(setup: Setup) -> Iterator[tuple[str, float]]:
    """What is compared, and how far it is from the CPU's."""
    on_cpu = replace(setup, device="cpu", precision="fp32")
    for method in (trainers.long_answer, trainers.one_adapter, trainers.structure):
        trainer = method(on_cpu, **SHORT)
        yield from _compared(method.__name__, setup, trainer.model, next(iter(trainer.get_train_dataloader())))
    for method in (trainers.long_answer, partial(trainers.adapter_fusion, num_groups=3), trainers.structure):
        trainer = method(setup, **SHORT)
        trainer.remove_callback(PrinterCallback)
        trainer.infuse()
        for auto_class in (AutoModel, *(getattr(transformers, f"AutoModelFor{head}") for head in HEADS)):
            transformers.set_seed(0)
            model = auto_class.from_pretrained(trainer.args.output_dir)
            yield from _compared(type(model).__name__, setup, model, _ragged("Choice" in auto_class.__name__))


def _ragged(has_choices: bool) -> dict[str, torch.Tensor]:
    lengths = 8 + torch.arange(32)[:, None] // 2
    batch = {"input_ids": torch.randint(5, 5000, (32, 24)), "attention_mask": (torch.arange(24) < lengths).long()}
    return {name: each.unflatten(0, (-1, 4)) if has_choices else each for name, each in batch.items()}


def _compared(name: str, setup: Setup, model: Any, batch: Any) -> Iterator[tuple[str, float]]:
    """The model's first output, which is its loss if the batch has labels, and the gradient."""
    # New adapters and fusions are partly zero, and would hide a fault.
    for weight in model.parameters():
        if weight.dim() == 2 and weight.abs().max() < 0.02:
            torch.nn.init.normal_(weight, std=0.02)
    expected, actual = (_run(each, model, batch) for each in (replace(setup, device="cpu", precision="fp32"), setup))
    yield from zip((f"{name}, output", f"{name}, gradient"), map(_difference, actual, expected), strict=True)


def _run(setup: Setup, model: Any, batch: Any) -> tuple[torch.Tensor, torch.Tensor]:
    model = copy.deepcopy(model).to(setup.device).eval()
    with setup.autocast():
        output = next(iter(model(**setup.on_device(batch)).values())).float()
    direction = torch.randn(output.shape, generator=torch.Generator().manual_seed(0)).to(setup.device)
    (LOSS_SCALE * (output * direction).sum() / output.numel() ** 0.5).backward()
    return output.detach(), torch.cat([each.grad.flatten() for each in model.parameters() if each.grad is not None])


def _difference(actual: torch.Tensor, expected: torch.Tensor) -> float:
    difference = float((actual.cpu().float() - expected).norm() / expected.norm())
    return difference if math.isfinite(difference) else math.inf


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", choices=["cuda", "cpu"], help="cpu tries out the script itself.")
    parser.add_argument("--precisions", nargs="+", choices=TOLERANCES, default=list(TOLERANCES), help="Default: all.")
    parser.add_argument(
        "--only",
        nargs="*",
        choices=WORK,
        default=[name for name in WORK if name not in ("umls", "start")],
        help="The benchmarks to run. With no name, none.",
    )
    parser.add_argument("--layers", type=int, default=12)
    parser.add_argument("--width", type=int, default=768)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--size", type=float, default=2.0, help="Scales the work of a round.")
    flags = parser.parse_args(argv)
    # With several in sight, `Trainer` would use them all.
    os.environ.setdefault("CUDA_VISIBLE_DEVICES", "0")
    if flags.device == "cuda" and not torch.cuda.is_available():
        parser.error("torch sees no GPU")
    if flags.device == "cuda" and not torch.cuda.is_bf16_supported(including_emulation=False):
        flags.precisions = [each for each in flags.precisions if each != "bf16"]
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        model = made_up.write_bert(Path(scratch, "bert"), flags.layers, flags.width)
        data = made_up.write_data(Path(scratch, "data"), round(300 + 1000 * flags.size))
        setup = Setup(data, model, model, flags.rounds, flags.size, Path(scratch), flags.device)
        for precision in flags.precisions:
            print(f"{precision} may differ by {TOLERANCES[precision]}")
            for name, difference in differences(replace(setup, precision=precision)):
                failures += (is_off := difference > TOLERANCES[precision])
                print(f"{precision} {name}: {difference:.1e} from the CPU, {'TOO FAR' if is_off else 'ok'}", flush=True)
        print(f"{failures} checks failed" if failures else "All checks passed", flush=True)
        if set(flags.only) & set(NEED_ADAPTERS) and not importlib.util.find_spec("adapters"):
            print(f"Left out without the `adapters` extra: {', '.join(NEED_ADAPTERS)}")
            flags.only = [name for name in flags.only if name not in NEED_ADAPTERS]
        run(replace(setup, precision=flags.precisions[-1]), flags.only)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())

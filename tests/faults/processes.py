"""`knowfuse` in real processes, forked from one that has already imported torch."""

import json
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path

from tests.hub.user import Done
from tests.samples import ATTRIBUTES, CORPUS, MENTIONS, QUESTIONS, STRUCTURES, TRIPLES, write_csv

_FORKS = get_context("forkserver")
_FORKS.set_forkserver_preload(["knowfuse.commands.infuse", "knowfuse.commands.finetune", "matplotlib.figure", __name__])

JOBS = ["long_answer", "adapter_fusion", "structure", "objectives", "entities", "finetune"]


def command_for(job, backbone, folder, steps=14):
    """Over several epochs, with dropout and accumulation, so that all that must be restored matters."""
    (folder / "corpus.txt").write_text("\n".join(CORPUS[::2]), encoding="utf-8")
    (folder / "table.txt").write_text("\n".join(map(" ".join, STRUCTURES.items())), encoding="utf-8")
    (folder / "mentions.txt").write_text("\n".join(MENTIONS), encoding="utf-8")
    mix = ["--objectives", "entity_mask,triple_plausibility:0.5", "--corpus", folder / "mentions.txt"]
    infuse = ["infuse", "--method", job, "--dropout", 0.1, "--knowledge"]
    own = {
        "long_answer": [*infuse, write_csv(folder / "facts.csv", ATTRIBUTES), "--answer", "embedding"],
        "adapter_fusion": [*infuse, write_csv(folder / "graph.csv", TRIPLES)],
        "structure": [*infuse, folder / "table.txt", "--corpus", folder / "corpus.txt", "--max_seq_length", 16],
        "objectives": [*infuse, folder / "graph.csv", *mix],
        "entities": [*infuse, folder / "graph.csv", "--mechanisms", "fact_memory", "--backbone_learning_rate", 1e-3],
        "finetune": ["finetune", "--train_file", write_csv(folder / "task.csv", QUESTIONS), "--patience", 99],
    }[job]
    shared = ["--per_device_train_batch_size", 8, "--gradient_accumulation_steps", 2, "--learning_rate", 3e-3]
    return [*own, *shared, "--model_name_or_path", backbone, "--max_steps", steps, "--bf16", "false", "--use_cpu"]


def outcome_in(folder):
    """Every file. The reports and the card count without the times that they give."""

    def timeless(value):
        if isinstance(value, dict):
            return {key: timeless(each) for key, each in value.items() if not key.endswith(("seconds", "runtime"))}
        return list(map(timeless, value)) if isinstance(value, list) else value

    def content(file):
        if file.suffix == ".json":
            return timeless(json.loads(file.read_bytes()))
        return file.name == "README.md" or file.read_bytes()

    return {str(file.relative_to(folder)): file.is_dir() or content(file) for file in folder.rglob("*")}


class Run:
    """`prepare` is a function and its arguments, which the new process calls first."""

    def __init__(self, argv, prepare=()):
        self.logs = tempfile.TemporaryDirectory()
        self.process = _FORKS.Process(target=_main, args=(list(map(str, argv)), self.logs.name, prepare))
        self.process.start()

    def wait(self, seconds=300):
        self.process.join(seconds)
        self.process.kill()
        self.process.join()
        with self.logs as folder:
            return Done(self.process.exitcode, *(Path(folder, name).read_text(encoding="utf-8") for name in ("1", "2")))


def run(argv, *prepare):
    return Run(argv, prepare).wait()


def _main(argv, logs, prepare):
    import torch

    from knowfuse.cli import main

    for number in (1, 2):
        os.dup2(os.open(Path(logs, str(number)), os.O_WRONLY | os.O_CREAT), number)
    torch.set_num_threads(1)
    if prepare:
        prepare[0](*prepare[1:])
    sys.exit(main(argv))


def during_step(count, action, *args):
    """In the middle of the process's `count`th step: after the gradients, before the optimizer."""
    from transformers.trainer_callback import CallbackHandler

    _before_call(CallbackHandler, "on_pre_optimizer_step", count, action, *args)


def while_saving(name, count, action, *args):
    """When the `count`th file with this in its name is written, and not yet in its place."""
    from knowfuse.training import output

    _before_call(output, "_settle", count, action, *args, counts=lambda file: name in file.name)


def before_the_model_is_saved(action, *args):
    from knowfuse.training.trainer import ExamplesTrainer

    _before_call(ExamplesTrainer, "_save", 1, action, *args)


def _before_call(owner, name, count, action, *args, counts=lambda *given: True):
    original, calls = getattr(owner, name), []

    def replacement(*given, **kwargs):
        if counts(*given):
            calls.append(None)
            if len(calls) == count:
                action(*args)
        return original(*given, **kwargs)

    setattr(owner, name, replacement)


def send(*numbers):
    for number in numbers:
        signal.raise_signal(number)


def send_to_the_group_during_step(count, number):
    """As a scheduler or a terminal does. The group is this process's own, with only its workers in it."""
    os.setpgid(0, 0)
    # Workers that come from a fork server would import everything again.
    multiprocessing.set_start_method("fork", force=True)
    during_step(count, _send_to_all_workers_too, number)


def _send_to_all_workers_too(number):
    assert len(multiprocessing.active_children()) == 2
    os.killpg(os.getpid(), number)
    # Long enough for a worker's end to be noticed.
    time.sleep(0.5)


def fill_the_disk():
    """A write past this limit fails as on a full disk, with another error number."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (6_000, 6_000))


def limit(megabytes, seconds=None):
    """Memory beyond what the process has, and processor time."""
    import psutil

    size = psutil.Process().memory_info().vms + (megabytes << 20)
    resource.setrlimit(resource.RLIMIT_AS, (size, size))
    if seconds:
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

"""The shipped accelerate configurations, on two CPU processes, against one process with the same total batch."""

import json
import os
import socket
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from knowfuse.cli import main
from tests.commands.running import EXAMPLES
from tests.faults.processes import command_for, outcome_in

METHODS = ["long_answer", "adapter_fusion", "structure", "objectives"]
# With SGD a wrong gradient shows in the weights. Adam would hide its scale, and magnify rounding.
SGD = ["--optim", "sgd", "--learning_rate", 0.1]


class Jobs:
    def __init__(self, backbone, folder):
        self.backbone, self.folder, self.all, self.stops = backbone, folder, [], {}

    def add(self, name, job, *flags, stop_at=None):
        """Several epochs, whose last steps are not full. At times one process gets no example at all."""
        shared = ["--per_device_train_batch_size", 7, "--disable_tqdm", "true", "--output_dir", self.folder / name]
        own = [] if job == "finetune" else ["--dropout", 0]
        argv = [*command_for(job, self.backbone, self.folder, steps=12), *shared, *own, *flags]
        self.all.append({"name": name, "argv": list(map(str, argv)), "stop_at": stop_at})

    def launch(self, config, *machines):
        """Each process's notes on each job's last run."""
        (plan := self.folder / "plan.json").write_text(json.dumps(self.all))
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = ["--main_process_ip", "127.0.0.1", "--main_process_port", str(free.getsockname()[1])]
        launcher = [sys.executable, "-m", "accelerate.commands.launch", "--num_processes", "2", *address]
        launcher += ["--config_file", EXAMPLES / "accelerate" / config]
        environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
        with (log := self.folder / "log").open("w") as file:
            script, streams = Path(__file__).with_name("in_turn.py"), {"stdout": file, "stderr": file}
            started = [
                subprocess.Popen([*launcher, *flags, script, plan], env=environment, **streams)
                for flags in machines or [[]]
            ]
            try:
                assert not any(each.wait(400) for each in started), log.read_text()[-6000:]
            finally:
                for each in started:
                    each.terminate()
        notes = [json.loads((self.folder / f"process{rank}.json").read_bytes()) for rank in (0, 1)]
        self.notes = {job["name"]: both for job, *both in zip(self.all, *notes, strict=True)}
        self.log = log.read_text()
        return self

    def assert_equals_one_process(self, name):
        assert [each["status"] for each in self.notes[name]] == [0, 0], self.log[-3000:]
        argv = next(job["argv"] for job in self.all if job["name"] == name)
        two, one = self.folder / name, self.folder / f"{name}-alone"
        assert main([*argv, "--per_device_train_batch_size", "14", "--output_dir", str(one)]) == 0
        files = [sorted(file.relative_to(folder) for file in folder.rglob("*")) for folder in (one, two)]
        assert files[0] == files[1]
        for file in (each for each in files[0] if each.suffix == ".safetensors"):
            torch.testing.assert_close(load_file(two / file), load_file(one / file), atol=2e-5, rtol=0)
        assert json.loads((one / "config.json").read_bytes()) == json.loads((two / "config.json").read_bytes())
        losses = [json.loads((each / "infusion_report.json").read_bytes())["training"]["loss"] for each in (one, two)]
        assert losses[0] == pytest.approx(losses[1], rel=1e-4)

    def assert_each_file_is_written_once(self, name):
        folder = f"{self.folder / name}/"
        first, second = ([path for path in each["written"] if path.startswith(folder)] for each in self.notes[name])
        assert not set(first) & set(second)
        # Hidden folders are drafts, and `unfinished` has the progress.
        counts = Counter(path for path in first + second if "/." not in path and "/unfinished" not in path)
        assert f"{folder}model.safetensors" in counts
        assert set(counts.values()) == {1}


def with_all_methods(backbone, folder):
    jobs = Jobs(backbone, folder)
    for method in METHODS:
        jobs.add(
            method, method, *SGD, *(["--partition", "metis", "--num_groups", 3] if method == "adapter_fusion" else [])
        )
    return jobs


@pytest.fixture(scope="module")
def one_machine(tiny_bert, graph_run, tmp_path_factory):
    jobs = with_all_methods(tiny_bert, tmp_path_factory.mktemp("one_machine"))
    jobs.add("one adapter", "adapter_fusion", *SGD, "--num_groups", 1)
    jobs.add("objectives adapter", "objectives", *SGD, "--adapter", "facts")
    for stop_at in (5, None):
        jobs.add("stopped objectives", "objectives", *SGD, stop_at=stop_at)
        jobs.add("stopped late", "objectives", *SGD, "--probe_fraction", 0.2, stop_at=stop_at and 11)
        jobs.add("stopped", "adapter_fusion", *SGD, "--num_groups", 2, stop_at=stop_at)
    jobs.add("fusion", "finetune", *SGD, "--model_name_or_path", graph_run.args.output_dir)
    return jobs.launch("multi_gpu.yaml")


@pytest.fixture(scope="module")
def two_machines(tiny_bert, tmp_path_factory):
    jobs = with_all_methods(tiny_bert, tmp_path_factory.mktemp("two_machines"))
    return jobs.launch("multi_node.yaml", ["--machine_rank", "0"], ["--machine_rank", "1"])


@pytest.fixture(scope="module")
def sharded(tiny_bert, graph_run, tmp_path_factory):
    jobs = with_all_methods(tiny_bert, tmp_path_factory.mktemp("sharded"))
    jobs.add("lamb", "structure", "--lamb", "true")
    for job in ("long_answer", "finetune"):
        jobs.add(f"unbroken {job}", job)
        for stop_at in (7, None):
            jobs.add(f"stopped {job}", job, stop_at=stop_at)
    jobs.add("unbroken late", "structure", "--probe_fraction", 0.3)
    for stop_at in (11, None):
        jobs.add("stopped late", "structure", "--probe_fraction", 0.3, stop_at=stop_at)
    jobs.add("fusion", "finetune", *SGD, "--model_name_or_path", graph_run.args.output_dir)
    jobs.add("bf16", "structure", *SGD, "--bf16", "true")
    return jobs.launch("fsdp.yaml")


@pytest.mark.parametrize("method", [*METHODS, "one adapter", "objectives adapter"])
def test_two_processes_equal_one(one_machine, method):
    one_machine.assert_equals_one_process(method)
    one_machine.assert_each_file_is_written_once(method)


@pytest.mark.any_version
@pytest.mark.parametrize("method", METHODS)
def test_two_machines_equal_one_process(two_machines, method):
    two_machines.assert_equals_one_process(method)
    two_machines.assert_each_file_is_written_once(method)


@pytest.mark.parametrize(
    ("name", "expected"), [("adapter_fusion", [[1] * 12, [1] * 24]), ("one adapter", [[2] * 12] * 2)]
)
def test_adapters_train_side_by_side_unless_a_process_would_be_idle(one_machine, name, expected):
    assert sorted([processes for processes, _ in notes["steps"]] for notes in one_machine.notes[name]) == expected


def test_adapters_that_were_stopped_side_by_side_resume(one_machine):
    assert [len(notes["steps"]) for notes in one_machine.notes["stopped"]] == [7, 7]
    one_machine.assert_equals_one_process("stopped")


def test_two_processes_resume_in_the_second_stage(one_machine):
    report = json.loads((one_machine.folder / "stopped late" / "infusion_report.json").read_bytes())
    assert len(one_machine.notes["stopped late"][0]["steps"]) == 1 < report["training"]["held_out_steps"]
    one_machine.assert_equals_one_process("stopped late")


def test_each_objectives_loss_is_that_of_one_process_also_after_a_stop(one_machine):
    one_machine.assert_equals_one_process("stopped objectives")
    two, one = (
        json.loads((one_machine.folder / f"stopped objectives{end}" / "infusion_report.json").read_bytes())
        for end in ("", "-alone")
    )
    assert two["tokens"] == one["tokens"]
    for name, objective in one["objectives"].items():
        assert two["objectives"][name]["loss"] == pytest.approx(objective["loss"], rel=1e-4)


@pytest.mark.parametrize("name", ["long_answer", "structure", "objectives"])
def test_fsdp_equals_one_process(sharded, name):
    assert all(is_sharded for notes in sharded.notes[name] for _, is_sharded in notes["steps"])
    sharded.assert_equals_one_process(name)
    sharded.assert_each_file_is_written_once(name)


def test_fsdp_tunes_a_fusion_as_two_plain_processes_do(sharded, one_machine):
    assert sharded.notes["fusion"][0]["steps"] == [[2, True]] * 12
    weights = (load_file(each.folder / "fusion" / "model.safetensors") for each in (sharded, one_machine))
    torch.testing.assert_close(*weights, atol=2e-5, rtol=0)


def test_fsdp_computes_in_bf16_and_keeps_float32_weights(sharded):
    half, full = (load_file(sharded.folder / name / "model.safetensors") for name in ("bf16", "structure"))
    torch.testing.assert_close(half, full, atol=0.02, rtol=0)
    assert any(not torch.equal(half[name], full[name]) for name in full)


@pytest.mark.parametrize("job", ["long_answer", "finetune"])
def test_fsdp_resumes_to_the_weights_of_an_unbroken_run(sharded, job):
    assert sharded.notes[f"stopped {job}"][0]["steps"] == [[2, True]] * 5, sharded.log[-3000:]
    stopped, unbroken = (sharded.folder / f"{name} {job}" / "model.safetensors" for name in ("stopped", "unbroken"))
    assert stopped.read_bytes() == unbroken.read_bytes()


def test_fsdp_resumes_in_the_second_stage_to_the_same_weights_and_report(sharded):
    assert sharded.notes["stopped late"][0]["steps"] == [[2, True]], sharded.log[-3000:]
    stopped, unbroken = (outcome_in(sharded.folder / f"{name} late") for name in ("stopped", "unbroken"))
    assert unbroken["infusion_report.json"]["training"]["held_out_steps"] > 1
    # The processes' sums are averaged at the stop too, which rounds them once more.
    losses = [each["infusion_report.json"]["training"].pop("loss") for each in (stopped, unbroken)]
    assert losses[0] == pytest.approx(losses[1], rel=1e-6)
    assert stopped == unbroken


@pytest.mark.parametrize(("name", "message"), [("adapter_fusion", "little to shard"), ("lamb", "--lamb must be false")])
def test_what_fsdp_cannot_train_is_refused(sharded, name, message):
    assert [notes["status"] for notes in sharded.notes[name]] == [2, 2]
    assert message in sharded.log

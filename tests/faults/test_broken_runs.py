import json
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import pytest
import torch
import transformers

from knowfuse import InputError
from knowfuse.training.progress import load_progress
from tests.commands.running import EXAMPLES, in_two_processes
from tests.faults.processes import (
    JOBS,
    Run,
    before_the_model_is_saved,
    command_for,
    during_step,
    fill_the_disk,
    limit,
    outcome_in,
    run,
    send,
    send_to_the_group_during_step,
    while_saving,
)
from tests.samples import QUESTIONS, SENSES, save_tiny_bert, write_csv

EVERY_STEP = ["--save_minutes", 0]


def resumed_after(done):
    return int(re.search(r"Resuming after step (\d+)", done.err)[1])


def assert_looks_unfinished(folder):
    assert (folder / "unfinished").is_dir()
    assert not [
        name for name in ("config.json", "infusion_report.json", "eval_results.json") if (folder / name).exists()
    ]


def test_the_same_seed_gives_the_same_files_however_often_it_saves_and_another_seed_does_not(job, tmp_path):
    run([*job.command, tmp_path / "same", *EVERY_STEP]).ok()
    run([*job.command, tmp_path / "other", "--seed", 1]).ok()
    assert outcome_in(tmp_path / "same") == job.unbroken
    assert outcome_in(tmp_path / "other")["model.safetensors"] != job.unbroken["model.safetensors"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "sigterm"])
def test_a_signal_saves_first_at_every_step(job, number, tmp_path):
    """Ctrl-C stops it after each single step, and so at each epoch's end, in both stages and at the last."""
    assert job.name == "finetune" or job.unbroken["infusion_report.json"]["training"]["held_out_steps"]
    command, stride = [*job.command, tmp_path], 1 if number == signal.SIGINT else 5
    for step in range(stride, 15, stride):
        stopped = run(command, during_step, stride, send, number)
        assert (stopped.status, "Traceback" in stopped.err) == (128 + number, False)
        assert f"stopped by {number.name} after step {step}; the same command resumes" in stopped.err
        assert_looks_unfinished(tmp_path)
    assert resumed_after(run(command).ok()) == step
    assert outcome_in(tmp_path) == job.unbroken


@pytest.mark.parametrize("job", ["long_answer", "finetune"], indirect=True)
def test_a_signal_to_the_process_group_saves_first_though_the_loader_has_workers(job, tmp_path):
    """The second run stops after it has skipped batches, which takes another loader."""
    command = [*job.command, tmp_path, "--dataloader_num_workers", 2]
    for step, number in enumerate([signal.SIGTERM, signal.SIGTERM, signal.SIGINT], 1):
        stopped = run(command, send_to_the_group_during_step, 1, number)
        assert (stopped.status, "Traceback" in stopped.err) == (128 + number, False), stopped.err
        assert f"stopped by {number.name} after step {step}; the same command resumes" in stopped.err
    assert resumed_after(run([*job.command, tmp_path]).ok()) == 3
    assert outcome_in(tmp_path) == job.unbroken


def test_a_signal_during_the_last_save_or_after_it_is_obeyed_and_costs_no_step(job, tmp_path):
    command = [*job.command, tmp_path]
    for _ in range(1 if job.name == "finetune" else 2):
        # Once for each stage.
        assert run(command, while_saving, "safetensors.partial", 1, send, signal.SIGTERM).status == -signal.SIGTERM
    assert resumed_after(run(command, before_the_model_is_saved, send, signal.SIGINT)) == 14
    run(command, during_step, 1, send, signal.SIGKILL).ok()
    assert outcome_in(tmp_path) == job.unbroken


def test_the_last_line_says_why_it_stopped_and_is_no_progress_bar(tiny_bert, tmp_path):
    command = [*command_for("long_answer", tiny_bert, tmp_path), "--output_dir", tmp_path / "out"]
    assert run(command, during_step, 2, send, signal.SIGINT).err.endswith("the same command resumes\n")


def test_a_second_ctrl_c_does_not_wait(job, tmp_path):
    done = run([*job.command, tmp_path], during_step, 3, send, signal.SIGINT, signal.SIGINT)
    assert (done.status, list(tmp_path.iterdir())) == (130, [])


def test_lamb_resumes_too(tiny_bert, tmp_path):
    command = [*command_for("structure", tiny_bert, tmp_path), "--lamb", "true", "--output_dir"]
    run([*command, tmp_path / "unbroken"]).ok()
    run([*command, tmp_path / "out"], during_step, 6, send, signal.SIGTERM)
    assert resumed_after(run([*command, tmp_path / "out"]).ok()) == 6
    assert outcome_in(tmp_path / "out") == outcome_in(tmp_path / "unbroken")


def test_a_comparison_goes_on_within_the_run_that_was_stopped(tiny_bert, tmp_path):
    task = write_csv(tmp_path / "task.csv", QUESTIONS)
    models = ["--model_name_or_path", tiny_bert, "--checkpoints", tiny_bert, "--seeds", 1, "--max_steps", 6]
    command = ["compare", *models, "--train_file", task, "--output_dir", tmp_path / "out"]
    assert run(command, during_step, 9, send, signal.SIGTERM).status == 143
    assert run(command, while_saving, "run.json", 1, send, signal.SIGKILL).status == -signal.SIGKILL
    run(command, during_step, 1, send, signal.SIGKILL).ok()
    first, second = json.loads((tmp_path / "out" / "comparison.json").read_bytes())["setups"][0]["arms"]
    assert (first["test"], first["validation"]) == (second["test"], second["validation"])


def test_in_python_the_progress_stays_until_the_model_is_saved(make_trainer, tmp_path):
    (first := make_trainer(SENSES, output_dir=str(tmp_path))).train()
    second = make_trainer(SENSES, output_dir=str(tmp_path))
    second.training_step = None
    assert second.train().global_step == 3
    second.save_model()
    torch.testing.assert_close(second.model.state_dict(), first.model.state_dict(), atol=0, rtol=0)
    assert not (tmp_path / "unfinished").exists()
    with pytest.raises(InputError, match="already holds other work"):
        first.infuse()


def test_a_folder_of_the_users_that_is_called_unfinished_is_left_alone(make_trainer, tmp_path):
    (tmp_path / "unfinished").mkdir()
    (tmp_path / "unfinished" / ".notes").touch()
    with pytest.raises(InputError, match="already holds other work"):
        make_trainer(SENSES, output_dir=str(tmp_path))


MOMENTS = {
    "in a step": (during_step, 9),
    "saving progress": (while_saving, "safetensors.partial", 9),
    "saving the job": (while_saving, "job.json", 1),
    "saving the weights": (while_saving, "model.safetensors", 1),
    "saving the tokenizer": (while_saving, "tokenizer.json", 1),
    "saving the card": (while_saving, "README.md", 1),
}


@pytest.mark.parametrize("moment", MOMENTS)
def test_killed_it_ends_as_an_unbroken_run(job, moment, tmp_path):
    command = [*job.command, tmp_path, *EVERY_STEP]
    assert run(command, *MOMENTS[moment], send, signal.SIGKILL).status == -signal.SIGKILL
    if moment != "saving the card":
        assert_looks_unfinished(tmp_path)
    done = run(command).ok()
    if moment in ("in a step", "saving progress"):
        assert resumed_after(done) == 8
    assert outcome_in(tmp_path) == job.unbroken


def test_a_full_disk_leaves_the_last_progress_whole(job, tmp_path):
    command = [*job.command, tmp_path, *EVERY_STEP]
    assert "cannot write to the disk" in run(command, during_step, 6, fill_the_disk).error
    assert_looks_unfinished(tmp_path)
    assert resumed_after(run(command).ok()) == 5
    assert outcome_in(tmp_path) == job.unbroken


def test_a_full_disk_at_the_end_leaves_no_model_that_loads(job, tmp_path):
    assert "cannot write to the disk" in run([*job.command, tmp_path], before_the_model_is_saved, fill_the_disk).error
    assert not (tmp_path / "config.json").exists()
    run([*job.command, tmp_path]).ok()
    assert outcome_in(tmp_path) == job.unbroken


def test_a_full_disk_leaves_the_last_intermediate_model_loadable(tiny_bert, tmp_path):
    keeping = ["--save_strategy", "steps", "--save_steps", 2, "--save_total_limit", 1, "--output_dir", tmp_path / "out"]
    assert run([*command_for("long_answer", tiny_bert, tmp_path), *keeping], during_step, 5, fill_the_disk).error
    (config,) = tmp_path.glob("out/**/config.json")
    assert (config.parent.name, type(transformers.AutoModel.from_pretrained(config.parent)).__name__) == (
        "checkpoint-4",
        "BertForLongAnswerPrompt",
    )
    assert {file.suffix for file in config.parent.iterdir()} == {".json", ".py", ".safetensors"}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_second_run_on_the_folder_is_refused_and_harms_nothing(job, tmp_path):
    import psutil

    first = Run([*job.command, tmp_path], (during_step, 3, send, signal.SIGSTOP))
    wait_until(lambda: psutil.Process(first.process.pid).status() == psutil.STATUS_STOPPED)
    second = run([*job.command, tmp_path])
    os.kill(first.process.pid, signal.SIGCONT)
    first.wait().ok()
    assert "another run is writing there" in second.error
    assert outcome_in(tmp_path) == job.unbroken


def test_another_job_is_refused_with_the_difference_and_other_hardware_settings_are_not(job, tmp_path):
    out, other_backbone = tmp_path / "out", save_tiny_bert(tmp_path / "bert", lowercase=False)
    run([*job.command, out], during_step, 3, send, signal.SIGTERM)
    file = next(each for each in job.command[::-1] if str(each).endswith((".csv", "corpus.txt")))
    (shorter := tmp_path / file.name).write_bytes(file.read_bytes().rstrip().rpartition(b"\n")[0])
    flag, what = {"finetune": ("--train_file", "task"), "structure": ("--corpus", "corpus")}.get(
        job.name, ("--knowledge", "body of knowledge")
    )
    changed = [shorter if each == file else each for each in job.command]
    assert flag in changed
    assert f"unfinished run with another {what}." in run([*changed, out]).error
    for change, named in {
        ("--learning_rate", 1e-4, "--weight_decay", 0.5): "with learning_rate 0.003, not 0.0001; weight_decay",
        ("--gradient_accumulation_steps", 1): "examples_per_step 16, not 8",
        ("--model_name_or_path", other_backbone): "another model" if job.name == "finetune" else "another backbone",
    }.items():
        assert named in run([*job.command, out, *change]).error
    smaller = ["--per_device_train_batch_size", 4, "--gradient_accumulation_steps", 4, "--gradient_checkpointing"]
    assert resumed_after(run([*job.command, out, *smaller]).ok()) == 3
    if job.name in ("finetune", "adapter_fusion"):
        assert epochs_in(outcome_in(out)) == epochs_in(job.unbroken)


def epochs_in(outcome):
    if "eval_results.json" in outcome:
        return [math.ceil(each["epoch"]) for each in outcome["eval_results.json"]["history"]]
    return [math.ceil(each["epochs"]) for each in outcome["infusion_report.json"]["adapters"]]


def test_damaged_progress_is_an_error(job, tmp_path):
    run([*job.command, tmp_path], during_step, 3, send, signal.SIGTERM)
    (progress,) = tmp_path.glob("unfinished/*.safetensors")
    progress.write_bytes(progress.read_bytes()[:-10])
    assert f"{progress}: is damaged" in run([*job.command, tmp_path]).error
    progress.unlink()
    run([*job.command, tmp_path]).ok()
    assert outcome_in(tmp_path) == job.unbroken


def spoil_the_loss():
    import torch

    torch.nn.functional.layer_norm = lambda states, *args, **kwargs: states * torch.nan


def test_a_loss_that_is_not_finite_stops_the_run_and_nothing_of_it_is_saved(job, tmp_path):
    error = run([*job.command, tmp_path, *EVERY_STEP], during_step, 3, spoil_the_loss).error
    assert "the loss of step 4 is not finite" in error
    assert_looks_unfinished(tmp_path)
    (progress,) = map(load_progress, tmp_path.glob("unfinished/*.safetensors"))
    assert (progress["state"]["global_step"], all(each.isfinite().all() for each in progress["weights"].values())) == (
        3,
        True,
    )


@pytest.mark.any_version
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_running_out_of_memory_names_the_flags_that_help(tiny_bert, tmp_path):
    command = command_for("structure", tiny_bert, tmp_path)
    (tmp_path / "corpus.txt").write_text((tmp_path / "corpus.txt").read_text(encoding="utf-8") * 300, encoding="utf-8")
    large = ["--max_seq_length", 160, "--per_device_train_batch_size", 2000, "--output_dir", tmp_path / "out"]
    error = run([*command, *large, "--probe_fraction", 0], during_step, 1, limit, 30).error
    assert re.search("out of memory.*--per_device_train_batch_size.*--gradient_checkpointing", error)


@pytest.mark.any_version
def test_two_processes_stop_together_on_a_signal_to_one_and_resume(tiny_bert, tmp_path):
    import psutil

    command = [*command_for("long_answer", tiny_bert, tmp_path, steps=150)[1:], "--output_dir"]
    in_two_processes("run_infusion.py", *command, tmp_path / "unbroken")
    launcher = ["--nproc_per_node=2", "--rdzv_backend=c10d", "--rdzv_endpoint=127.0.0.1:0", "--local_addr=127.0.0.1"]
    words = [sys.executable, "-m", "torch.distributed.run", *launcher, EXAMPLES / "run_infusion.py", *command]
    with subprocess.Popen(
        list(map(str, [*words, tmp_path / "out", *EVERY_STEP])), stderr=subprocess.PIPE, text=True
    ) as both:
        wait_until((tmp_path / "out" / "unfinished" / "progress.safetensors").exists)
        psutil.Process(both.pid).children()[1].terminate()
        steps = re.findall(r"stopped by SIGTERM after step (\d+)", both.communicate(timeout=120)[1])
    assert len(set(steps)) == 1
    in_two_processes("run_infusion.py", *command, tmp_path / "out")
    assert outcome_in(tmp_path / "out")["model.safetensors"] == outcome_in(tmp_path / "unbroken")["model.safetensors"]


def steps_saved(folder):
    finished = sum(json.loads(file.read_bytes())["steps"] for file in folder.glob("adapters/[!.]*/training.json"))
    begun = {}
    for file in folder.glob("unfinished/[!.]*.safetensors"):
        # A second stage counts on from the first.
        if not (folder / "adapters" / (name := file.name.split(".")[0])).exists():
            begun[name] = max(begun.get(name, 0), load_progress(file)["state"]["global_step"])
    return finished + sum(begun.values())


@pytest.mark.long
@pytest.mark.parametrize("name", JOBS)
def test_killed_twenty_times_at_random_moments_it_loses_nothing(name, tiny_bert, tmp_path):
    command, out = [*command_for(name, tiny_bert, tmp_path, steps=60), *EVERY_STEP, "--output_dir"], tmp_path / "out"
    run([*command, tmp_path / "first"]).ok()
    started = time.perf_counter()
    run([*command, tmp_path / "unbroken"]).ok()
    seconds, random, kills, ends = time.perf_counter() - started, Random(0), [], 0
    while len(kills) < 20 or out.exists():
        before = steps_saved(out)
        done = Run([*command, out]).wait(random.uniform(0, 0.6 * seconds) if len(kills) < 20 else 300)
        if done.status == -signal.SIGKILL and not (
            Path(out, "README.md").exists() and not (out / "unfinished").exists()
        ):
            kills.append(steps_saved(out))
            assert kills[-1] >= before
        else:
            assert done.status in (0, -signal.SIGKILL), done.err
            assert "already finished" in run([*command, out]).error
            assert outcome_in(out) == outcome_in(tmp_path / "unbroken")
            shutil.rmtree(out)
            ends += 1
    print(f"\n{name}: killed with these steps saved: {kills}. All {ends} runs ended as the unbroken one.")

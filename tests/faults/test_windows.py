"""Commands on a system that renames and deletes no open file. Nothing here has run on Windows itself."""

import signal
import tempfile
from pathlib import Path

import pytest
from safetensors import safe_open
from transformers import TrainerCallback

import knowfuse
from knowfuse.vectors import Vectors
from tests.commands.running import output
from tests.faults import windows
from tests.faults.processes import JOBS, command_for
from tests.samples import CORPUS, QUESTIONS, SENSES, STRUCTURES, TRIPLES, write_csv

pytestmark = pytest.mark.skipif(not windows.IS_AVAILABLE, reason="the stand-in reads Linux's /proc")


@pytest.fixture
def out(tmp_path):
    """An empty folder that exists, which is where a scratch file would show."""
    (tmp_path / "out").mkdir()
    with windows.as_on_windows(tmp_path):
        yield tmp_path / "out"


def leftovers(folder):
    """But for scratch files, which go when they are closed."""
    found = [*folder.rglob(".*"), *folder.rglob("unfinished")]
    return [each for each in found if not (each.is_file() and each.name.startswith(".scratch-"))]


def test_the_stand_in_refuses_open_and_mapped_files_and_their_folders(out, tiny_bert):
    with (out / "a").open("w"):
        for forbidden in ((out / "a").unlink, lambda: out.rename(out.with_name("b"))):
            with pytest.raises(PermissionError):
                forbidden()
    (out / "a").write_bytes((tiny_bert / "model.safetensors").read_bytes())
    with safe_open(out / "a", "pt"), pytest.raises(PermissionError):
        (out / "a").unlink()
    (out / "a").unlink()


@pytest.mark.parametrize("name", JOBS)
def test_a_run_finishes(name, tiny_bert, out, capsys, tmp_path):
    output(capsys, *command_for(name, tiny_bert, tmp_path, steps=2), "--save_minutes", 0, "--output_dir", out)
    assert (out / "config.json").exists()
    assert leftovers(out) == []


class StopAfterOneStep(TrainerCallback):
    def on_step_end(self, *args, **kwargs):
        signal.raise_signal(signal.SIGINT)


def test_a_run_resumes_and_replaces_the_progress_that_it_read(make_trainer, out):
    first = make_trainer(SENSES, output_dir=str(out))
    first.add_callback(StopAfterOneStep)
    with pytest.raises(KeyboardInterrupt):
        first.infuse()
    assert (out / "unfinished" / "progress.safetensors").exists()
    make_trainer(SENSES, output_dir=str(out), save_minutes=0).infuse()
    assert leftovers(out) == []


def test_a_run_that_fails_at_once_leaves_nothing(make_trainer, out):
    trainer = make_trainer(SENSES, output_dir=str(out))
    trainer.training_step = None
    with pytest.raises(TypeError):
        trainer.infuse()
    assert list(out.iterdir()) == []


def test_a_comparison_removes_its_scratch_folder(tiny_bert, out):
    inputs = {"model_name_or_path": tiny_bert, "knowledge": STRUCTURES, "corpus": CORPUS, "train_file": QUESTIONS}
    steps = {"infuse": {"max_steps": 1, "max_seq_length": 16}, "finetune": {"max_steps": 1}}
    knowfuse.Comparison(knowfuse.ComparisonConfig(str(out), "structure", [], seeds=[1]), inputs | steps).run()
    assert (out / "comparison.json").exists()
    assert [each for each in leftovers(out) if each.is_dir()] == []


def test_what_is_made_of_a_checkpoint(facts_run, attributes_run, out, capsys, tmp_path):
    output(capsys, "edit", facts_run.args.output_dir, out / "a", "--remove", write_csv(tmp_path / "a.csv", TRIPLES[:1]))
    output(capsys, "export", attributes_run.args.output_dir, out / "b")
    for name in ("c", "d.vec", "e.safetensors"):
        Vectors.load({"gout": [1, 2]}).save(out / name)
    assert sorted(each.stem for each in out.iterdir()) == list("abcde")
    assert leftovers(out) == []


@pytest.mark.any_version
def test_publishing_removes_its_copies(attributes_run, out, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(out))
    assert "config.json" in knowfuse.publish(Path(attributes_run.args.output_dir), "user/name", dry_run=True).files
    assert list(out.iterdir()) == []

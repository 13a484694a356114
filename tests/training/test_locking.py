"""Two writers of one output: the second is refused, and the first's result is whole."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from knowfuse import InputError
from knowfuse.cli import main
from knowfuse.commands import vector_inputs
from knowfuse.methods.entities import editing
from knowfuse.methods.entities.prediction import FactAnswerer
from knowfuse.training import output
from knowfuse.training.locking import LOCK_FILE, locked
from knowfuse.vectors import Vectors
from tests.commands.running import refusal
from tests.samples import SENSES

CASE = Path(__file__).parents[1] / "cases" / "two_edits"


@pytest.fixture
def meanwhile(monkeypatch, capfd):
    """Runs a command when another first calls a function. Returns a list that then has the refusal."""

    def arrange(owner, name, *argv):
        original = getattr(owner, name)
        refusals = []

        def replacement(*args, **kwargs):
            monkeypatch.setattr(owner, name, original)
            refusals.append(refusal(capfd, *argv))
            return original(*args, **kwargs)

        monkeypatch.setattr(owner, name, replacement)
        return refusals

    return arrange


def run(*argv):
    assert main(list(map(str, argv))) == 0


def assert_was_refused(refusals, folder):
    (line,) = refusals
    assert "another run is writing there" in line
    assert not list(folder.rglob(".*"))


@pytest.fixture(scope="module")
def carrying(make_entities_trainer):
    trainer = make_entities_trainer("fact_memory", CASE / "triples.csv", max_steps=1, max_probe_samples=2)
    trainer.infuse()
    return trainer.args.output_dir


@pytest.mark.parametrize("moment", [(editing, "load_carrying"), (output, "_settle")], ids=["loading", "saving"])
def test_the_second_edit_is_refused(carrying, meanwhile, moment, tmp_path):
    command = ["edit", carrying, tmp_path / "out", "--change"]
    refusals = meanwhile(*moment, *command, CASE / "b.csv")
    run(*command, CASE / "a.csv")
    assert_was_refused(refusals, tmp_path)
    tokenizer = FactAnswerer(tmp_path / "out").tokenizer
    facts = {tuple(tokenizer.fact(at).values()) for at in range(len(tokenizer.tables["facts"][0]))}
    assert {("aspirin", "treats", "fever"), ("ibuprofen", "treats", "fever")} <= facts


def test_an_export_and_a_join_keep_each_other_out(attributes_run, graph_run, meanwhile, tmp_path):
    graph = Path(graph_run.args.output_dir)
    export = ["export", attributes_run.args.output_dir, tmp_path / "out"]
    join = ["join", graph, min((graph / "adapters").iterdir()), "--output_dir", tmp_path / "out"]
    for first, second in ((export, join), (join, export)):
        refusals = meanwhile(output, "_hidden_folder", *second)
        run(*first)
        assert_was_refused(refusals, tmp_path)
        assert (tmp_path / "out" / "adapters").exists() == (first is join)
        shutil.rmtree(tmp_path / "out")


@pytest.mark.parametrize("name", ["new/a.safetensors", "new/a.vec", "model"])
def test_vectors_hold_their_output_from_the_start(name, meanwhile, tmp_path):
    for word in ("first", "second"):
        Vectors.load({word: [1, 2]}).save(tmp_path / f"{word}.safetensors")
    command = ["vectors", "convert", "--output", tmp_path / name, "--vectors"]
    refusals = meanwhile(vector_inputs, "read", *command, tmp_path / "second.safetensors")
    run(*command, tmp_path / "first.safetensors")
    assert_was_refused(refusals, tmp_path)
    assert list(Vectors.load(tmp_path / name).keys) == ["first"]


def test_a_training_run_is_kept_out_too(make_trainer, tmp_path):
    trainer = make_trainer(SENSES, output_dir=str(tmp_path))
    with output.new_folder(tmp_path), pytest.raises(InputError, match="another run is writing there"):
        trainer.infuse()


def test_two_models_are_not_saved_through_one_draft(attributes_run, tmp_path):
    with output.whole_model(tmp_path), pytest.raises(InputError, match="another run is writing there"):
        attributes_run.save_model(str(tmp_path))


def test_a_refusal_leaves_no_folder(capfd, tiny_bert, tmp_path):
    assert "not a knowfuse checkpoint" in refusal(capfd, "export", tiny_bert, tmp_path / "new" / "out")
    assert list(tmp_path.iterdir()) == []


def test_a_run_that_was_killed_in_its_last_act_is_finished_and_gets_tidied(make_trainer, senses_run, tmp_path):
    folder = Path(shutil.copytree(senses_run.args.output_dir, tmp_path / "out"))
    (folder / LOCK_FILE).touch()
    (folder / ".unfinished").mkdir()
    with pytest.raises(InputError, match="already finished"):
        make_trainer(SENSES, output_dir=str(folder))
    assert not list(folder.glob(".*"))


def test_deleting_the_lock_never_lets_two_in(tmp_path):
    def take_turns(_):
        turns = 0
        while turns < 50:
            try:
                with locked(tmp_path / LOCK_FILE, tmp_path):
                    # Raises if another is inside.
                    (tmp_path / "inside").mkdir()
                    (tmp_path / "inside").rmdir()
                    turns += 1
            except InputError:
                continue
        return turns

    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(take_turns, range(4))) == 200

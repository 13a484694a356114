"""What earlier releases wrote must open whole. Never change a stored file to make these pass."""

import json
import shutil
from pathlib import Path

import pytest

import knowfuse
from knowfuse.hub.card import write_card
from knowfuse.hub.compared import read_comparison
from knowfuse.hub.saved import Saved
from knowfuse.modeling import MODEL_TYPES
from knowfuse.modeling.checkpoint import FORMAT_VERSION
from tests.commands.running import json_output, output, refusal
from tests.hub.cards import results_of
from tests.modeling.families import same
from tests.samples import ATTRIBUTES, QUESTIONS, write_csv
from tests.stored.write import outputs_in

HERE = Path(__file__).parent
ARCHIVES = sorted(HERE.glob("format-*/*.tar.xz"))
each_archive = pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: f"{path.parent.name}-{path.name[:-7]}")


@pytest.fixture
def folder(archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path / "stored", filter="data")
    return tmp_path / "stored"


def expected_of(archive):
    return json.loads(archive.with_name(archive.name.replace("tar.xz", "json")).read_bytes())


def nearly(value):
    if isinstance(value, dict):
        return {key: nearly(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(nearly, value))
    return pytest.approx(value, abs=1e-4) if isinstance(value, float) else value


def test_the_current_format_has_a_checkpoint_of_each_class():
    stored = {expected_of(each)["class"] for each in ARCHIVES if each.parent.name == f"format-{FORMAT_VERSION}"}
    assert {each.__name__ for each in MODEL_TYPES.values()} <= stored


@each_archive
def test_it_gives_the_stored_outputs(archive, folder):
    given, expected = outputs_in(folder), expected_of(archive)
    assert (given["class"], given["ids"]) == (expected["class"], expected["ids"])
    same(given["outputs"], expected["outputs"], 1e-4)


@each_archive
def test_it_answers_as_it_did_gets_a_card_and_fine_tunes(archive, folder, capsys, tmp_path):
    expected = expected_of(archive)
    if archive == HERE / "format-1" / "entities.tar.xz":
        # That release also gave the tails of a relation that was not asked for.
        expected["answer"]["answers"] = [each for each in expected["answer"]["answers"] if each["relation"] == "notice"]
    assert json_output(capsys, "predict", folder, *expected["question"]) == nearly(expected["answer"])
    before = results_of((card := folder / "README.md").read_text(encoding="utf-8"))
    card.unlink()
    write_card(folder)
    assert results_of(card.read_text(encoding="utf-8")) == before
    task = ["--train_file", write_csv(tmp_path / "task.csv", QUESTIONS), "--max_steps", 1]
    output(capsys, "finetune", "--model_name_or_path", folder, *task, "--output_dir", tmp_path / "tuned")
    assert Saved(tmp_path / "tuned").infusions == Saved(folder).infusions != []


@pytest.mark.parametrize(
    "archive", sorted(HERE.glob("format-*/long_answer-attributes.tar.xz")), ids=lambda path: path.parent.name
)
def test_a_stored_comparison_goes_on_a_card(archive, folder):
    write_card(folder, read_comparison(archive.parent, Saved(folder)))
    explanation = json.loads(archive.with_name("comparison.json").read_bytes())["explanation"]
    assert explanation[:40] in (folder / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("archive", [HERE / "format-1" / "long_answer-attributes.tar.xz"], ids=[""])
class TestANewerFormat:
    @staticmethod
    def raise_version(file, key):
        file.write_text(json.dumps(json.loads(file.read_bytes()) | {key: 99}))

    @pytest.mark.parametrize(
        "command",
        [
            "predict stored --text a",
            "explain stored --question a",
            "export stored out",
            "join stored adapter --output_dir out",
            "publish stored user/name --dry_run",
            "infuse --method long_answer --model_name_or_path stored --knowledge facts.csv --output_dir out",
            "finetune --model_name_or_path stored --train_file task.csv --output_dir out",
            "compare --model_name_or_path stored --checkpoints stored --train_file task.csv --output_dir out",
        ],
        ids=lambda command: command.split()[0],
    )
    def test_of_a_checkpoint_is_refused_by_every_command(self, folder, command, capfd, monkeypatch):
        monkeypatch.chdir(folder.parent)
        write_csv(Path("facts.csv"), ATTRIBUTES)
        write_csv(Path("task.csv"), QUESTIONS)
        self.raise_version(folder / "config.json", "knowfuse_format_version")
        assert "stored: has format version 99, and this knowfuse reads up to" in refusal(capfd, *command.split())

    @pytest.mark.parametrize("name", ["infusion_report.json", "comparison.json"])
    def test_of_a_report_is_refused(self, archive, folder, name):
        shutil.copy(archive.with_name("comparison.json"), folder)
        self.raise_version(folder / name, "format_version")
        with pytest.raises(knowfuse.InputError, match=f"{name}: has format version 99.*upgrade knowfuse"):
            knowfuse.publish(folder, "user/name", dry_run=True, comparison=folder)

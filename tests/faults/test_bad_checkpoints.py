"""A checkpoint that is damaged, mixed up or hostile is an error for every way of opening it."""

import json
import shutil
from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from tests.faults.processes import command_for, run
from tests.samples import save_tiny_bert

RUNS = {"long_answer": "attributes_run", "adapter_fusion": "graph_run", "structure": "structure_run"}
ASKED = {
    "long_answer": ["--text", "a toe"],
    "adapter_fusion": ["--head", "mud", "--relation", "notice"],
    "structure": ["--character", "称"],
}


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_bytes()) | changes))


def cut(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def drop_a_layer(folder):
    weights = load_file(folder / "model.safetensors")
    save_file(
        {key: each for key, each in weights.items() if "layer.1.output" not in key},
        folder / "model.safetensors",
        {"format": "pt"},
    )


DAMAGES = {
    "cut weights": lambda folder: cut(folder / "model.safetensors"),
    "cut tokenizer": lambda folder: cut(folder / "tokenizer.json"),
    "wrong tokenizer": lambda folder: edit(folder / "tokenizer.json", model={"type": "none"}),
    "cut config": lambda folder: cut(folder / "config.json"),
    "lost weights": drop_a_layer,
    "more layers": lambda folder: edit(folder / "config.json", num_hidden_layers=3),
    "fewer layers": lambda folder: edit(folder / "config.json", num_hidden_layers=1),
    "other width": lambda folder: edit(folder / "config.json", intermediate_size=48),
}


@pytest.fixture(params=RUNS)
def method(request):
    return request.param


@pytest.fixture
def folder(method, request, tmp_path):
    return Path(shutil.copytree(request.getfixturevalue(RUNS[method]).args.output_dir, tmp_path / "model"))


def commands_on(folder, method):
    trainers = (
        [*command_for(job, folder, folder.parent), "--output_dir", folder.parent / "out"]
        for job in (method, "finetune")
    )
    return [["predict", folder, *ASKED[method]], *trainers]


@pytest.mark.parametrize("damage", DAMAGES)
def test_every_command_refuses_it(folder, method, damage):
    DAMAGES[damage](folder)
    for command in commands_on(folder, method):
        assert f"{folder}: " in run(command).error
    assert not list(folder.parent.glob("out/*"))


@pytest.mark.parametrize("damage", ["lost weights", "more layers"])
@pytest.mark.parametrize("auto_class", ["AutoModel", "AutoModelForSequenceClassification"])
def test_the_auto_classes_refuse_to_make_up_weights(folder, damage, auto_class):
    DAMAGES[damage](folder)
    with pytest.raises(ValueError, match="not a whole encoder"):
        getattr(transformers, auto_class).from_pretrained(folder)


@pytest.mark.parametrize("method", ["long_answer", "structure"])
@pytest.mark.parametrize("damage", [cut, Path.unlink], ids=["cut", "lost"])
def test_the_tokenizer_needs_its_tables(folder, method, damage):
    damage(folder / "knowledge.json")
    for command in commands_on(folder, method):
        assert f"{folder}: " in run(command).error


@pytest.mark.parametrize("method", ["adapter_fusion"])
@pytest.mark.parametrize("name", ["tails.json", "tails.safetensors"])
def test_an_adapters_cut_file_is_named(folder, method, name):
    for file in folder.glob(f"adapters/*/{name}"):
        cut(file)
    assert "cannot be loaded" in run(commands_on(folder, method)[0]).error


def test_another_models_tokenizer_is_refused(tiny_bert, tmp_path):
    folder = Path(shutil.copytree(tiny_bert, tmp_path / "model"))
    with (folder / "vocab.txt").open("a", encoding="utf-8") as vocabulary:
        vocabulary.write("\nextra\nwords")
    assert "its tokenizer is another model's" in run(commands_on(folder, "long_answer")[1]).error


class Payload:
    def __init__(self, sign):
        self.sign = sign

    def __reduce__(self):
        return Path.touch, (self.sign,)


def test_nothing_that_is_read_runs_code(tmp_path, graph_run):
    sign, pickled, custom = tmp_path / "ran", save_tiny_bert(tmp_path / "pickled"), save_tiny_bert(tmp_path / "custom")
    torch.save({**load_file(pickled / "model.safetensors"), "x": Payload(sign)}, pickled / "pytorch_model.bin")
    (pickled / "model.safetensors").unlink()
    (custom / "own.py").write_text(f"open({str(sign)!r}, 'w')")
    edit(custom / "config.json", model_type="own", auto_map={"AutoConfig": "own.A", "AutoModel": "own.B"})
    edit(custom / "tokenizer_config.json", tokenizer_class="C", auto_map={"AutoTokenizer": [None, "own.C"]})
    adapter = Path(shutil.copytree(min(Path(graph_run.args.output_dir).glob("adapters/*")), tmp_path / "adapter"))
    (adapter / "adapter.safetensors").unlink()
    torch.save({"x": Payload(sign)}, adapter / "pytorch_adapter.bin")
    (recipe := tmp_path / "recipe.yaml").write_text(f"method: !!python/object/apply:os.mkdir [{sign}]")
    for command in [
        *commands_on(pickled, "long_answer"),
        *commands_on(custom, "long_answer"),
        ["publish", custom, "user/name", "--dry_run"],
        ["join", graph_run.args.output_dir, adapter, "--output_dir", tmp_path / "out"],
        ["infuse", recipe],
        ["compare", recipe],
    ]:
        assert run(command).error
        assert not sign.exists()

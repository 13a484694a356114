"""Each kind of checkpoint is published, and loaded by someone with nothing but transformers."""

import json
import os
from pathlib import Path

import pytest
import torch
import transformers

import knowfuse
from tests.environments import output_of, without_knowfuse
from tests.hub.cards import snippet_of
from tests.modeling.families import FAMILIES, STRANGERS, TEXTS, same
from tests.samples import stir

NAMES = ["long_answer-senses", "adapter_fusion", "structure", "classifier", "exam", "exported"]


@pytest.fixture(scope="module")
def published(tiny_bert, questions_run, exam_run, hub_server, user, tmp_path_factory):
    """Each repository's folder, and the pipeline that it carries with a question for it."""
    folders = {name: tmp_path_factory.mktemp("model") for name in NAMES}
    for name in NAMES[:3]:
        trainer = FAMILIES[name].trainer(tiny_bert, folders[name])
        trainer.infuse()
        stir(trainer.model).save_pretrained(folders[name])
    knowfuse.export(folders["structure"], folders["exported"])
    folders |= {"classifier": Path(questions_run.args.output_dir), "exam": Path(exam_run.args.output_dir)}
    pipelines = {NAMES[0]: ("long-answer", FAMILIES[NAMES[0]].query), "classifier": ("fusion-qa", "treat flu?")}
    # A file that an earlier test has uploaded would not go up again.
    hub_server.objects.clear()
    for name, folder in folders.items():
        user.knowfuse("publish", folder, f"user/{name}", "--public", check_as_stranger=True).ok()
    return {f"user/{name}": (folder, *pipelines.get(name, (None, None))) for name, folder in folders.items()}


@pytest.fixture(scope="module", params=STRANGERS, ids=["this", "other"][: len(STRANGERS)])
def stranger(request, published, hub_server, tmp_path_factory):
    home = tmp_path_factory.mktemp("stranger")
    repos = {
        name: {"snippet": snippet_of(hub_server.model(name).files["README.md"].decode()), "task": task, "query": query}
        for name, (_, task, query) in published.items()
    }
    environment = {**os.environ, **hub_server.environment(home), "HF_TOKEN": "", "CUDA_VISIBLE_DEVICES": ""}
    python, script = without_knowfuse(request.param, home / "venv"), Path(__file__).with_name("load_from_hub.py")
    job = json.dumps({"texts": TEXTS, "repos": repos})
    return json.loads(output_of(python, script, input=job, env=environment, cwd=home))


@pytest.mark.parametrize("name", NAMES)
def test_one_line_loads_it_with_the_same_outputs(published, stranger, name):
    folder, loaded = published[f"user/{name}"][0], stranger[f"user/{name}"]
    model, tokenizer = (each.from_pretrained(folder) for each in (transformers.AutoModel, transformers.AutoTokenizer))
    assert loaded["class"] == type(model).__name__
    same(loaded["states"], model(**tokenizer(TEXTS, padding=True, return_tensors="pt")).last_hidden_state)


@pytest.mark.parametrize("name", NAMES)
def test_the_cards_snippet_gives_the_same_outputs_on_the_hub_and_in_the_folder(published, stranger, name, monkeypatch):
    folder, loaded, local = published[f"user/{name}"][0], stranger[f"user/{name}"], {}
    monkeypatch.chdir(folder)
    exec(snippet_of((folder / "README.md").read_text(encoding="utf-8")), local)
    assert loaded["card_class"] == type(local["model"]).__name__
    assert torch.equal(torch.tensor(loaded["card_inputs"]["input_ids"]), local["inputs"]["input_ids"])
    same(loaded["card_outputs"], local["outputs"])


def test_the_pipelines_work_from_the_hub(stranger):
    assert [each["label"][:3] for each in sorted(stranger[f"user/{NAMES[0]}"]["answer"]["sense"], key=str)] == [
        "a c",
        "a f",
    ]
    assert stranger["user/classifier"]["answer"]["scores"].keys() == {"yes", "no"}


def test_large_files_went_up_in_one_part_and_in_several(published, hub):
    uploads = {line.count("/") for line in hub.requests if line.startswith("PUT /storage/")}
    assert uploads == {2, 3}
    for name, (folder, *_) in published.items():
        assert hub.model(name).files["model.safetensors"] == (folder / "model.safetensors").read_bytes()

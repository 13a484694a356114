"""A sentence-transformers backbone stays one."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

from knowfuse import InputError, edit
from knowfuse.hub.contents import model_files
from knowfuse.methods.untouched import Untouched
from knowfuse.training.sentence_modules import Embedding, SentenceModules
from tests.commands.running import output
from tests.modeling.families import FAMILIES, same
from tests.samples import ATTRIBUTES, save_tiny_bert, write_csv
from tests.tasks.rows import PAIRS

SIZE, LENGTH = 8, 12
PROMPTS = {"query": "treat ", "passage": "notice "}
DENSE = {"linear.weight": torch.arange(SIZE * 32.0).reshape(SIZE, 32).cos() / 9, "linear.bias": torch.ones(SIZE) / 9}
TEXT = "the bank and the river"


def write_as_on_the_hub(folder):
    """The files as most published models have them, with the Dense's weights in a pickle."""
    kinds = {"": "Transformer", "1_Pooling": "Pooling", "projection": "Dense", "3_Normalize": "Normalize"}
    files = {
        "modules.json": [
            {"idx": at, "name": str(at), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for at, (path, kind) in enumerate(kinds.items())
        ],
        "sentence_bert_config.json": {"max_seq_length": LENGTH, "do_lower_case": False},
        "config_sentence_transformers.json": {
            "prompts": PROMPTS,
            "default_prompt_name": "query",
            "similarity_fn_name": "dot",
        },
        "1_Pooling/config.json": {
            "word_embedding_dimension": 32,
            "pooling_mode_cls_token": True,
            "pooling_mode_mean_tokens": False,
        },
        "projection/config.json": {
            "in_features": 32,
            "out_features": SIZE,
            "activation_function": "torch.nn.modules.activation.Tanh",
        },
    }
    save_tiny_bert(folder, "BertModel")
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    torch.save(DENSE, folder / "projection" / "pytorch_model.bin")
    return folder


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    return write_as_on_the_hub(tmp_path_factory.mktemp("published"))


@pytest.fixture(scope="module")
def resaved(published, tmp_path_factory):
    """As the installed version saves it, which has other class names, and the length with the tokenizer."""
    folder = tmp_path_factory.mktemp("resaved")
    SentenceTransformer(str(published), device="cpu").save(str(folder), create_model_card=False)
    return folder


@pytest.fixture(params=["published", "resaved"])
def backbone(request):
    return request.getfixturevalue(request.param)


def assert_embeds_as_its_backbone(folder):
    model = SentenceTransformer(str(folder), trust_remote_code=True, device="cpu").eval()
    assert (model.max_seq_length, model.similarity_fn_name) == (LENGTH, "dot")
    long = f"{TEXT} {TEXT} {TEXT}"
    for name, prompt in {None: PROMPTS["query"], "passage": PROMPTS["passage"]}.items():
        vectors = model.encode([TEXT, long], prompt_name=name, convert_to_tensor=True)
        texts = [prompt + TEXT, prompt + long]
        inputs = model.tokenizer(texts, padding=True, truncation=True, max_length=LENGTH, return_tensors="pt")
        first = model[0].auto_model(**inputs)[0][:, 0]
        projected = torch.tanh(first @ DENSE["linear.weight"].T + DENSE["linear.bias"])
        same(vectors, projected / projected.norm(dim=1, keepdim=True))
    assert not list(Path(folder).rglob("*.bin"))


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "long_answer-senses"])
def test_each_method_keeps_them_and_so_does_what_is_made_of_its_checkpoint(name, backbone, capsys, tmp_path):
    out, made = tmp_path / "out", tmp_path / "made"
    FAMILIES[name].trainer(backbone, out, max_steps=1, max_probe_samples=2).infuse()
    assert_embeds_as_its_backbone(out)
    if name == "entities":
        edit(out, made, add=[{"head": "gout", "relation": "treat", "tail": "toe"}])
    elif name == "adapter_fusion":
        output(capsys, "export", out, tmp_path / "stock", "--to_adapters")
        assert_embeds_as_its_backbone(tmp_path / "stock")
        output(capsys, "join", out, min((out / "adapters").iterdir()), "--output_dir", made)
    else:
        output(capsys, "export", out, made)
    assert_embeds_as_its_backbone(made)


@pytest.mark.parametrize("adapter", [None, "facts"], ids=["whole", "adapter"])
def test_the_objectives_keep_them(make_objectives_trainer, backbone, adapter):
    trainer = make_objectives_trainer("triple_mask", model=backbone, adapter=adapter, max_steps=1, max_probe_samples=2)
    trainer.infuse()
    assert_embeds_as_its_backbone(trainer.args.output_dir)


def test_a_tuned_model_keeps_them_and_as_a_cross_encoder_reads_no_prompt(make_finetuner, published):
    trainer = make_finetuner(PAIRS, model=published, max_steps=1)
    trainer.finetune()
    assert_embeds_as_its_backbone(trainer.args.output_dir)
    scorer = CrossEncoder(trainer.args.output_dir, device="cpu", activation_fn=torch.nn.Identity())
    expected = trainer.model.eval()(**scorer.tokenizer(TEXT, TEXT, return_tensors="pt")).logits[0]
    same(scorer.predict([(TEXT, TEXT)]), expected)


def test_a_model_from_scratch_has_none(make_structure_trainer, published):
    trainer = make_structure_trainer(model=published, from_scratch=True, max_steps=1, max_probe_samples=2)
    trainer.infuse()
    assert not Path(trainer.args.output_dir, "modules.json").exists()


def test_from_the_hub_and_back_and_a_later_plain_model_takes_them_away(user, hub, published, attributes_run, tmp_path):
    hub.put("lab/embedder", published, tag="v1")
    hub.put("lab/embedder", {})
    knowledge = ["--method", "long_answer", "--knowledge", write_csv(tmp_path / "facts.csv", ATTRIBUTES)]
    flags = ["--model_name_or_path", "lab/embedder@v1", "--max_steps", 1, "--output_dir", tmp_path / "out"]
    user.knowfuse("infuse", *knowledge, *flags).ok()
    user.knowfuse("publish", tmp_path / "out", "user/embedder").ok()
    for name, content in hub.model("user/embedder").files.items():
        (tmp_path / "fetched" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "fetched" / name).write_bytes(content)
    assert_embeds_as_its_backbone(tmp_path / "fetched")
    user.knowfuse("export", "user/embedder", tmp_path / "stock").ok()
    assert_embeds_as_its_backbone(tmp_path / "stock")

    user.knowfuse("publish", attributes_run.args.output_dir, "user/embedder").ok()
    assert [name for name in hub.model("user/embedder").files if "/" in name or "sentence" in name] == []
    assert "modules.json" not in hub.model("user/embedder").files


def test_only_listed_modules_are_published(resaved, tmp_path):
    folder = Path(shutil.copytree(resaved, tmp_path / "out"))
    shutil.copytree(folder / "2_Dense", folder / "2024_private")
    assert {Path(name).parts[0] for name in model_files(folder) if "/" in name} - {"3_Normalize"} == {
        "1_Pooling",
        "2_Dense",
    }


def test_the_baseline_embeds_as_the_library_does(make_trainer, backbone):
    untouched, model = Untouched(make_trainer(ATTRIBUTES, backbone).backbone), SentenceTransformer(str(backbone))
    texts = [TEXT, "flu", TEXT * 9]
    same(untouched.embed(texts), model.encode(texts, prompt_name="query"))
    same(untouched.embed(texts, as_documents=True), model.encode(texts, prompt_name="passage"))


def test_what_a_backbone_declares(published, resaved, tiny_bert):
    assert SentenceModules.of(published).embedding() == Embedding(("cls",), True, "treat ", "treat ", "notice ", LENGTH)
    assert SentenceModules.of(resaved).embedding().pooling == ("cls",)
    assert SentenceModules.of(tiny_bert).embedding() is None


class NoTensor:
    pass


def change_module(folder, **changes):
    modules = json.loads((folder / "modules.json").read_bytes())
    modules[2] |= changes
    (folder / "modules.json").write_text(json.dumps(modules))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: change_module(folder, type="my_code.Dense"), "my_code.Dense is other code"),
        (lambda folder: change_module(folder, path="../beside"), "in no folder of the model"),
        (lambda folder: (folder / "modules.json").write_text("[{"), "modules.json is damaged"),
        (lambda folder: (folder / "1_Pooling" / "config.json").write_text("{"), "config.json of its sentence"),
        (lambda folder: (folder / "projection" / "pytorch_model.bin").unlink(), "lacks model.safetensors"),
        (lambda folder: torch.save({"a": NoTensor()}, folder / "projection" / "pytorch_model.bin"), "never run"),
    ],
)
def test_modules_that_cannot_be_kept_are_refused_before_training(make_trainer, published, damage, cause, tmp_path):
    folder = Path(shutil.copytree(published, tmp_path / "backbone"))
    damage(folder)
    with pytest.raises(InputError, match=cause):
        make_trainer(ATTRIBUTES, folder)

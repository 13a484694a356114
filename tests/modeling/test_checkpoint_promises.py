"""The seven promises that every checkpoint makes, for every model class."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file
from torch.testing import assert_close

import knowfuse
from knowfuse.modeling.checkpoint import FORMAT_VERSION
from tests.modeling.families import ONE_SGD_STEP, STRANGERS, TEXTS, TWO_SGD_STEPS, same

HEADS = [
    f"AutoModelFor{task}"
    for task in ("SequenceClassification", "TokenClassification", "QuestionAnswering", "MultipleChoice", "MaskedLM")
]


@pytest.fixture(scope="module", params=STRANGERS, ids=["this", "other"][: len(STRANGERS)])
def stranger(request, run, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("stranger")
    if run.family.is_exportable:
        knowfuse.export(run.folder, scratch / "exported")
    job = {
        "checkpoint": str(run.folder),
        "exported": run.family.is_exportable and str(scratch / "exported"),
        "scratch": str(scratch),
        "texts": TEXTS,
        "auto_classes": ["AutoModel", *HEADS],
        "task": run.family.task,
        "query": run.family.query,
    }
    command = [request.param, Path(__file__).with_name("load_without_knowfuse.py"), json.dumps(job)]
    environment = {**os.environ, "HF_MODULES_CACHE": str(scratch / "modules"), "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_1_automodel_loads_it_whole_without_knowfuse(run, stranger):
    loaded = stranger["AutoModel"]["loaded"]
    assert loaded["class"] == run.family.model_class
    assert (loaded["missing"], loaded["unexpected"], loaded["is_tied"]) == ([], [], True)
    same(loaded["states"], run.states)


def test_1_its_pipeline_works_from_the_checkpoint_alone(run, stranger):
    if not run.family.task:
        pytest.skip("it has no pipeline of its own before fine-tuning")
    expected = knowfuse.LongAnswerPipeline(run.trainer.backbone.model, run.trainer.processing_class, device="cpu")(
        run.family.query
    )
    assert stranger["answers"].keys() == stranger["answers_resaved"].keys() == expected.keys()
    for slot, ranked in expected.items():
        assert stranger["answers"][slot] == [
            {**each, "score": pytest.approx(each["score"], abs=1e-4)} for each in ranked
        ]


def test_2_the_first_output_is_the_hidden_states(run, stranger):
    assert next(iter(run.trainer.backbone.model(**run.inputs))) == "last_hidden_state"
    same(run.trainer.backbone.model(**run.inputs, return_dict=False)[0], run.states)
    same(stranger["features"], run.states[:1])


@pytest.mark.parametrize("head", HEADS)
def test_3_task_heads_get_the_infused_encoder(run, stranger, head):
    loaded = stranger[head]["loaded"]
    assert all(name.startswith(("classifier.", "qa_outputs.")) for name in loaded["missing"])
    assert loaded["is_tied"]
    same(loaded["states"], run.states)


@pytest.mark.parametrize("auto_class", ["AutoModel", *HEADS])
def test_4_trained_further_and_saved_it_still_loads(stranger, auto_class):
    loaded, trained, reloaded = (stranger[auto_class][key] for key in ("loaded", "trained", "reloaded"))
    assert trained != loaded["states"]
    assert (reloaded["class"], reloaded["missing"], reloaded["unexpected"]) == (loaded["class"], [], [])
    same(reloaded["states"], trained)


@pytest.mark.parametrize("auto_class", ["AutoModel", *HEADS])
def test_5_with_knowfuse_no_remote_code_is_needed_and_the_code_travels_on(run, auto_class, tmp_path):
    model = getattr(transformers, auto_class).from_pretrained(run.folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(run.folder)
    assert type(model).__module__.startswith("knowfuse.")
    same(model.base_model(**tokenizer(TEXTS, padding=True, return_tensors="pt"))[0], run.states)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert {file.name for file in tmp_path.glob("*.py")} == {file.name for file in run.folder.glob("*.py")}


@pytest.mark.parametrize(
    "imports", ["knowfuse, transformers", "transformers, knowfuse", "knowfuse.tokenization, transformers"]
)
def test_5_holds_in_any_order_of_imports(imports):
    check = "print(transformers.TOKENIZER_MAPPING[transformers.CONFIG_MAPPING['knowfuse-long-answer']])"
    done = subprocess.run([sys.executable, "-c", f"import {imports}; {check}"], capture_output=True, text=True)
    assert "LongAnswerTokenizer" in done.stdout, done.stderr


def test_6_no_pickle_no_local_path_and_a_format_version(run, tmp_path):
    suffixes = {file.suffix for file in run.folder.rglob("*") if file.is_file()}
    assert suffixes - {".png", ".txt"} == {".json", ".md", ".py", ".safetensors"}
    assert not any(str(run.folder.parent) in file.read_text(encoding="utf-8") for file in run.folder.rglob("*.json"))
    config = json.loads((run.folder / "config.json").read_text())
    assert config["knowfuse_format_version"] == FORMAT_VERSION
    (tmp_path / "config.json").write_text(json.dumps({**config, "knowfuse_format_version": FORMAT_VERSION + 1}))
    with pytest.raises(ValueError, match="upgrade knowfuse"):
        transformers.AutoConfig.from_pretrained(tmp_path)


def test_export_gives_a_stock_bert_with_the_same_states(run, stranger, tmp_path):
    if not run.family.is_exportable:
        with pytest.raises(knowfuse.InputError, match="no place for this model's knowledge"):
            knowfuse.export(run.folder, tmp_path)
        return
    assert stranger["exported"]["class"] == "BertModel"
    rows = 1 if run.family.method == "structure" else len(TEXTS)
    same(stranger["exported"]["states"][:rows], run.states[:rows])


def collator_of(run):
    stock = transformers.DataCollatorWithPadding(run.trainer.processing_class)
    return stock if run.family.labelled else run.trainer.data_collator


def examples_of(run):
    if run.family.labelled:
        return [{**run.trainer.processing_class(text), "labels": label} for text, label in run.family.labelled]
    dataset = run.trainer.train_dataset
    return [dataset[index] for index in (0, 1, 2, 3, 4, -1)]


def gradients(model, batch):
    model.zero_grad()
    model.train()(**batch).loss.backward()
    return {name: parameter.grad.clone() for name, parameter in model.named_parameters()}


def load(run, **settings):
    no_dropout = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    torch.manual_seed(0)
    return getattr(transformers, run.family.loss_class).from_pretrained(run.folder, **no_dropout, **settings)


def test_7_a_row_does_not_depend_on_its_batch(run):
    model, collate, examples = load(run), collator_of(run), examples_of(run)
    alone = run.trainer.processing_class(TEXTS[1], return_tensors="pt")
    same(model.base_model(**alone)[0][0], run.states[1, : alone["input_ids"].shape[1]])
    rows = [collate([each]) for each in examples]
    counts = torch.stack([row["labels"].ne(-100).sum() for row in rows])
    losses = torch.stack([model(**row).loss for row in rows])
    same(model(**collate(examples)).loss, (losses * counts).sum() / counts.sum())


def test_7_sdpa_checkpointing_and_bf16_agree_with_the_plain_model(run):
    batch = collator_of(run)(examples_of(run))
    expected = gradients(load(run, attn_implementation="eager"), batch)
    model = load(run, attn_implementation="sdpa")
    assert_close(gradients(model, batch), expected, atol=1e-4, rtol=1e-3)
    model.gradient_checkpointing_enable()
    assert_close(gradients(model, batch), expected, atol=1e-4, rtol=1e-3)
    full_precision = model(**batch).loss
    with torch.autocast("cpu", torch.bfloat16):
        halved = gradients(model, batch)
        same(model(**batch).loss, full_precision, 0.05)
    flat = [torch.cat([gradient.flatten() for gradient in each.values()]) for each in (halved, expected)]
    assert torch.cosine_similarity(*flat, dim=0) > 0.99


def weights_after_one_step(model, examples, collator, folder, accumulation):
    settings = {
        "per_device_train_batch_size": len(examples) // accumulation,
        "gradient_accumulation_steps": accumulation,
    }
    args = transformers.TrainingArguments(
        str(folder), use_cpu=True, report_to="none", save_strategy="no", disable_tqdm=True, **settings, **ONE_SGD_STEP
    )
    transformers.Trainer(model, args, collator, examples).train()
    return model.state_dict()


def test_7_accumulation_under_the_stock_trainer_equals_one_batch(run, tmp_path):
    whole, parts = (
        weights_after_one_step(load(run), examples_of(run), collator_of(run), tmp_path, steps) for steps in (1, 3)
    )
    assert_close(parts, whole, atol=1e-4, rtol=1e-4)
    assert not torch.equal(whole["bert.embeddings.LayerNorm.bias"], load(run).bert.embeddings.LayerNorm.bias)


@pytest.mark.parametrize("head", HEADS)
def test_7_accumulation_equals_one_batch_for_task_heads(run, head, tmp_path):
    def example(row):
        ids = list(range(5 + row, 11 + row))
        # Rows have different numbers of labels, as real ones do.
        per_token = [1] * (row + 1) + [-100] * (5 - row)
        return {
            HEADS[0]: {"input_ids": ids, "labels": row % 2},
            HEADS[1]: {"input_ids": ids, "labels": per_token},
            HEADS[2]: {"input_ids": ids, "start_positions": row, "end_positions": 5},
            HEADS[3]: {"input_ids": [ids, ids[::-1]], "labels": row % 2},
            HEADS[4]: {"input_ids": ids, "labels": per_token},
        }[head]

    def trained(accumulation):
        torch.manual_seed(0)
        model = getattr(transformers, head).from_pretrained(
            run.folder, hidden_dropout_prob=0, attention_probs_dropout_prob=0
        )
        return weights_after_one_step(model, [example(row) for row in range(4)], None, tmp_path, accumulation)

    assert_close(trained(2), trained(1), atol=1e-5, rtol=1e-4)


def test_7_two_processes_equal_one(run, tiny_bert, tmp_path):
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc_per_node=2",
        "--rdzv_backend=c10d",
        "--rdzv_endpoint=127.0.0.1:0",
        "--local_addr=127.0.0.1",
    ]
    command = [*launcher, "-m", "tests.modeling.families", run.name, tiny_bert, tmp_path / "two"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    run.family.trainer(tiny_bert, tmp_path / "one", per_device_train_batch_size=32, **TWO_SGD_STEPS).infuse()
    assert json.loads((tmp_path / "two" / "infusion_report.json").read_bytes())["environment"]["processes"] == 2
    assert_close(*(load_file(tmp_path / name / "model.safetensors") for name in ("two", "one")), atol=1e-5, rtol=1e-4)

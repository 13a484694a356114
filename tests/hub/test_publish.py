import json
import shutil
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard
from safetensors.torch import load_file, save_file

import knowfuse
from knowfuse.hub.outputs import outputs_of
from knowfuse.hub.saved import Saved
from knowfuse.hub.stranger import check_as_stranger
from knowfuse.training.checkpoints import load_checkpoint
from tests.hub.cards import snippet_of
from tests.hub.stand_in import READ_TOKEN, WRITE_TOKEN
from tests.modeling.families import FAMILIES
from tests.samples import ATTRIBUTES, CORPUS, QUESTIONS, STRUCTURES, TRIPLES, write_csv
from tests.umls_sample import write_umls


@pytest.fixture
def repo(hub):
    hub.repos.pop(("model", "user/name"), None)
    return "user/name"


@pytest.fixture
def folder(attributes_run, tmp_path):
    return Path(shutil.copytree(attributes_run.args.output_dir, tmp_path / "out"))


def contents(folder):
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.rglob("*") if file.is_file()}


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def test_a_new_repository_is_private_and_gets_one_commit_whose_tag_the_card_pins(user, hub, folder, repo):
    before, said = contents(folder), user.knowfuse("publish", folder, repo).ok().out
    published = hub.model(repo)
    (tag,) = published.refs.keys() - {"main"}
    assert (published.private, len(published.commits), published.refs[tag]) == (True, 2, published.refs["main"])
    assert f'name, revision = "user/name", "{tag}"' in snippet_of(published.files["README.md"].decode())
    assert f"{hub.url}/user/name (private): commit {published.refs['main']}, tag {tag}" in said
    assert contents(folder) == before


def test_a_dry_run_lists_what_would_go_up_and_needs_no_token_and_no_hub(user, hub, folder, repo):
    hub.requests.clear()
    rows = [
        line.split() for line in user.knowfuse("publish", folder, repo, "--dry_run", HF_TOKEN="").ok().out.split("\n")
    ]
    assert hub.requests == []
    user.knowfuse("publish", folder, repo).ok()
    files = hub.model(repo).files
    assert {row[0] for row in rows if len(row) == 3 and row[2] in ("kB", "bytes")} == files.keys() - {".gitattributes"}
    assert ["model.safetensors", f"{len(files['model.safetensors']) / 1000:.1f}", "kB"] in rows


def test_only_the_models_own_files_go_up(user, hub, folder, repo):
    user.knowfuse("publish", folder, repo).ok()
    clean = dict(hub.model(repo).files)
    strays = ["checkpoint-5/model.safetensors", "runs/events", "optimizer.pt", "training_args.bin", "rng_state.pth"]
    for name in [*strays, "trainer_state.json", "eval_predictions.jsonl", ".env", "train.py", "patients.csv"]:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("private")
    said = " ".join(user.knowfuse("publish", folder, repo).ok().out.split())
    assert (hub.model(repo).files, len(hub.model(repo).commits)) == (clean, 2)
    for line in ("checkpoint-5/ an intermediate checkpoint", "optimizer.pt a pickle", "train.py no part of the model"):
        assert line in said


def test_paths_that_libraries_note_and_the_reports_sample_rows_stay_here(user, hub, folder, repo):
    edit_json(folder / "tokenizer_config.json", name_or_path="/home/mei/bert", vocab_file=r"C:\Users\mei\vocab.txt")
    edit_json(folder / "config.json", _name_or_path="../mei/bert")
    sample = json.loads((folder / "infusion_report.json").read_bytes())["probe"]["examples"][0]["question"]
    user.knowfuse("publish", folder, repo).ok()
    everything = b"".join(content for name, content in hub.model(repo).files.items() if not name.endswith("tensors"))
    assert [each for each in ("mei", sample, str(folder.parent), WRITE_TOKEN) if each.encode() in everything] == []


@pytest.mark.parametrize("file", ["README.md", "config.json", "knowledge.json"])
@pytest.mark.parametrize("secret", ["hf_" + "a" * 34, WRITE_TOKEN, "{home}/data", "{folder}"])
def test_a_token_or_a_local_path_stops_it(user, hub, folder, repo, file, secret):
    secret = secret.format(home=Path.home(), folder=folder)
    if file == "README.md":
        (folder / file).write_text(f"Trained with {secret}")
    else:
        edit_json(folder / file, note=f"see {secret}")
    error = user.knowfuse("publish", folder, repo).error
    assert f"{file}: holds {'the local path' if '/' in secret else 'an access token'}" in error
    assert "/" in secret or secret not in error
    assert ("model", repo) not in hub.repos


@pytest.mark.parametrize(
    ("run", "notice"),
    [
        ("attributes_run", "knowledge.json holds, as text, the lexicon's"),
        ("structure_run", "knowledge.json holds, as text, the table"),
        ("graph_run", "adapters/*/tails.json holds, as text, the names"),
        ("questions_run", None),
    ],
)
def test_it_says_before_uploading_where_the_knowledge_is_text(user, hub, repo, request, run, notice):
    hub.faults["POST"] = 500
    said = user.knowfuse("publish", request.getfixturevalue(run).args.output_dir, repo, "--public").err
    assert ("Everyone will be able to read" in said) == ("UMLS" in said) == bool(notice)
    assert (notice or "") in said


def test_without_text_a_graphs_names_stay_here_and_it_says_that_earlier_commits_have_them(
    user, hub, graph_run, folder, repo
):
    def has_names():
        return any(TRIPLES[0]["head"].encode() in content for content in hub.model(repo).files.values())

    user.knowfuse("publish", graph_run.args.output_dir, repo).ok()
    assert has_names()
    said = user.knowfuse("publish", graph_run.args.output_dir, repo, "--without_text").ok().err
    assert ("as text" in said, "earlier commits and tags keep their text" in said) == (False, True)
    assert not has_names()
    assert b"as text" not in hub.model(repo).files["README.md"]
    assert "`knowfuse export`" in user.knowfuse("publish", folder, repo, "--without_text").error


@pytest.fixture(scope="module")
def umls_run(umls, make_graph_trainer):
    trainer = make_graph_trainer(umls, max_steps=1, max_train_samples=50)
    trainer.infuse()
    return Path(trainer.args.output_dir)


def test_umls_names_never_go_up_also_from_a_model_that_is_built_on_one(user, hub, repo, umls_run, make_graph_trainer):
    second = make_graph_trainer(model=umls_run, max_steps=1)
    second.infuse()
    for folder in (umls_run, Path(second.args.output_dir)):
        assert any(b"gout 1" in content for content, _ in contents(folder).values())
        assert "its names stay here" in user.knowfuse("publish", folder, repo).ok().err
        assert not any(b"gout 1" in content for content in hub.model(repo).files.values())
        assert b"UMLS Metathesaurus licence" in hub.model(repo).files["README.md"]


@pytest.mark.parametrize("way", ["in its checkpoint", "copied", "exported", "of format 1"])
def test_an_adapter_that_joins_another_model_brings_its_umls_mark(umls_run, tiny_bert, tmp_path, way):
    checkpoint = Path(shutil.copytree(umls_run, tmp_path / "umls"))
    adapter = min((checkpoint / "adapters").iterdir())
    if way == "exported":
        knowfuse.export(checkpoint, tmp_path / "exported", to_adapters=True)
        assert Saved(tmp_path / "exported").has_umls
        adapter = tmp_path / "exported/adapter_setup" / adapter.name
    if way in ("copied", "exported"):
        adapter = shutil.copytree(adapter, tmp_path / "alone")
    if way == "of format 1":
        edit_json(adapter / "adapter_config.json", knowfuse_infusions=None)
    knowfuse.join_adapters(tiny_bert, [adapter], tmp_path / "joined")
    assert Saved(tmp_path / "joined").has_umls
    assert "UMLS Metathesaurus licence" in (tmp_path / "joined/README.md").read_text(encoding="utf-8")


def test_a_joined_model_is_marked_if_any_part_is_and_only_then(umls_run, graph_run, tiny_bert, tmp_path):
    adapter = min(Path(graph_run.args.output_dir, "adapters").iterdir())
    for base, name in ((umls_run, "marked"), (tiny_bert, "free")):
        knowfuse.join_adapters(base, [adapter], tmp_path / name)
    assert (Saved(tmp_path / "marked").has_umls, Saved(tmp_path / "free").has_umls) == (True, False)


def test_a_model_that_carries_umls_is_refused_before_its_repository_is_made(user, hub, repo, tiny_bert, tmp_path):
    job = ["--max_steps", 1, "--output_dir", tmp_path / "name", "--push_to_hub"]
    infuse = ["infuse", "--method", "entities", "--model_name_or_path", tiny_bert, "--mechanisms", "sentence_tree"]
    infuse += ["--knowledge", write_umls(tmp_path / "umls")]
    user.knowfuse(*infuse, "--max_steps", 1, "--output_dir", tmp_path / "carrying").ok()
    finetune = ["finetune", "--model_name_or_path", tmp_path / "carrying"]
    finetune += ["--train_file", write_csv(tmp_path / "rows.csv", QUESTIONS)]
    for command in ([*infuse, *job], [*finetune, *job], ["publish", tmp_path / "carrying", repo]):
        assert "UMLS content may not be redistributed" in user.knowfuse(*command).error
        assert ("model", repo) not in hub.repos
        assert not (tmp_path / "name" / "config.json").exists()


def test_static_vectors_get_no_repository_under_a_licence_that_the_hub_refuses(user, hub, repo):
    static = Path(__file__).parents[1] / "stored/format-1/vectors/static"
    assert '"license" must be one of' in user.knowfuse("publish", static, repo, "--license", "My Own").error
    assert ("model", repo) not in hub.repos


def test_another_model_replaces_the_first_whose_tag_still_has_it(user, hub, folder, graph_run, repo):
    hub.put(repo, {"notes.md": "mine", "LICENSE": "mine"}, private=True)
    user.knowfuse("publish", folder, repo).ok()
    first = dict(hub.model(repo).refs)
    user.knowfuse("publish", graph_run.args.output_dir, repo).ok()
    published = hub.model(repo)
    assert published.files.keys() & {"notes.md", "LICENSE", "knowledge.json", "modeling_long_answer.py"} == {
        "notes.md",
        "LICENSE",
    }
    assert user.call(class_at, repo, min(first.keys() - {"main"})) == "BertForLongAnswerPrompt"
    assert user.call(class_at, repo, "main") == "BertAdapterFusionQA"


def class_at(name, revision):
    from transformers import AutoModel

    return type(AutoModel.from_pretrained(name, revision=revision, trust_remote_code=True)).__name__


@pytest.mark.parametrize("is_private", [True, False])
def test_an_existing_repository_must_be_as_public_as_was_asked_for(user, hub, folder, repo, is_private):
    hub.put(repo, {}, private=is_private)
    error = user.knowfuse("publish", folder, repo, *["--public"] * is_private).error
    assert f"exists and is {'private' if is_private else 'public'}" in error
    assert (hub.model(repo).private, len(hub.model(repo).commits)) == (is_private, 1)


@pytest.mark.parametrize(
    ("name", "token", "cause"),
    [
        ("user/name", "", "needs a token with write access; run `hf auth login`"),
        ("user/name", "expired", "does not accept the token"),
        ("user/name", READ_TOKEN, "the token has no permission"),
        ("others/name", WRITE_TOKEN, "the token has no permission"),
        ("user/two words", WRITE_TOKEN, "cannot be a repository's name"),
    ],
)
def test_without_the_right_to_publish_it_says_why(user, hub, folder, repo, name, token, cause):
    assert cause in user.knowfuse("publish", folder, name, HF_TOKEN=token).error
    assert ("model", name) not in hub.repos


CAUSES = {
    429: "rate limit",
    503: "server error",
    "drop": "failed or was dropped",
    "drop after": "failed or was dropped",
}
STEPS = ["/repos/create", "/validate-yaml", "/preupload/", "/objects/batch", "PUT /storage/.*/2", "/commit/", "/tag/"]


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("fault", CAUSES)
def test_a_failure_at_any_step_is_named_and_a_second_try_completes_it(user, hub, folder, repo, step, fault):
    hub.objects.clear()
    hub.faults[step], before = fault, contents(folder)
    error = user.knowfuse("publish", folder, repo).error
    assert CAUSES[fault] in error
    assert "completes it" in error
    assert contents(folder) == before
    hub.faults.clear()
    user.knowfuse("publish", folder, repo).ok()
    published = hub.model(repo)
    assert (len(published.commits), len(published.refs), len(set(published.refs.values()))) == (2, 2, 1)
    assert published.files["model.safetensors"] == (folder / "model.safetensors").read_bytes()


def test_the_licence_goes_on_the_card_unless_the_hub_refuses_it(user, hub, folder, repo):
    assert '"license" must be one of' in user.knowfuse("publish", folder, repo, "--license", "My Own").error
    assert ("model", repo) not in hub.repos
    user.knowfuse("publish", folder, "name", "--license", "mit", "--knowledge_license", "CC BY 4.0").ok()
    card = ModelCard(hub.model(repo).files["README.md"].decode())
    assert (card.data.license, "| CC BY 4.0 |" in card.text) == ("mit", True)
    user.knowfuse("publish", folder, repo).ok()
    published = hub.model(repo)
    assert ModelCard(published.files["README.md"].decode()).data.license == "mit"
    assert (len(published.refs), len(set(published.refs.values()))) == (3, 2)


def test_code_in_the_folder_is_neither_run_nor_passed_on(user, hub, folder, repo, tmp_path):
    own = (folder / "task_heads.py").read_bytes()
    (folder / "task_heads.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    said = user.knowfuse("publish", folder, repo, check_as_stranger=True).ok().err
    assert "differs from the installed knowfuse's, which goes up: task_heads.py" in said
    assert (hub.model(repo).files["task_heads.py"], (tmp_path / "ran").exists()) == (own, False)


def test_a_model_that_needs_knowfuse_to_load_is_not_published(user, hub, folder, repo):
    edit_json(folder / "config.json", auto_map={})
    assert "does not load without knowfuse" in user.knowfuse("publish", folder, repo, check_as_stranger=True).error
    assert ("model", repo) not in hub.repos


@pytest.mark.parametrize(
    ("line", "cause"),
    [("import knowfuse", "does not load without"), ("torch.nn.LayerNorm.forward = lambda _, x: x", "other outputs")],
    ids=["import", "outputs"],
)
def test_the_check_finds_code_that_depends_on_knowfuse_or_computes_otherwise(folder, line, cause):
    with (folder / "checkpoint.py").open("a") as code:
        code.write(line)
    with pytest.raises(knowfuse.InputError, match=cause):
        check_as_stranger(folder, "AutoModel", outputs_of(*load_checkpoint(folder)), "out")


def lose_a_weight(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["bert.pooler.dense.bias"]
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


def spoil_the_weights(folder):
    weights = load_file(folder / "model.safetensors")
    save_file({key: each * torch.nan for key, each in weights.items()}, folder / "model.safetensors", {"format": "pt"})


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lose_a_weight, "it lacks bert.pooler.dense.bias"),
        (spoil_the_weights, "not finite"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "cannot be loaded"),
        (lambda folder: (folder / "model.safetensors").rename(folder / "weights"), "has no model.safetensors"),
        (lambda folder: (folder / "config.json").unlink(), "it has no config.json"),
        (lambda folder: edit_json(folder / "config.json", knowfuse_infusions=[]), "does not say what went into it"),
        (lambda folder: (folder / "README.md").write_text("---\na: [\n---\n"), "not a model card"),
    ],
    ids=["weight", "nan", "cut", "no weights", "config", "origin", "card"],
)
def test_a_damaged_folder_is_refused(folder, damage, cause):
    damage(folder)
    with pytest.raises(knowfuse.InputError, match=cause):
        knowfuse.publish(folder, "user/name", dry_run=True)


@pytest.fixture(params=["long_answer", "adapter_fusion", "structure", "finetune"])
def job(request, tiny_bert, tmp_path):
    rows = {"long_answer": ATTRIBUTES, "adapter_fusion": TRIPLES, "finetune": QUESTIONS}
    file = write_csv(tmp_path / "rows.csv", rows.get(request.param) or [{"text": text} for text in CORPUS])
    table = tmp_path / "table.txt"
    table.write_text("\n".join(map(" ".join, STRUCTURES.items())), encoding="utf-8")
    method = ["infuse", "--method", request.param]
    command = {
        "finetune": ["finetune", "--train_file", file],
        "structure": [*method, "--corpus", file, "--knowledge", table, "--max_seq_length", 16],
        "long_answer": [*method, "--knowledge", file, "--save_strategy", "steps", "--save_steps", 1],
    }.get(request.param, [*method, "--knowledge", file])
    return [
        *command,
        "--model_name_or_path",
        tiny_bert,
        "--max_steps",
        2,
        "--output_dir",
        tmp_path / "name",
        "--push_to_hub",
    ]


def test_every_trainer_pushes_what_publish_would_once_and_in_private(user, hub, job, repo, tmp_path):
    before_training = user.knowfuse(*job).ok().err.partition("loss=")[0].partition("100%")[0]
    assert ("as text" in before_training) == (job[0] == "infuse")
    pushed = dict(hub.model(repo).files)
    assert pushed.keys() & {"infusion_report.json", "eval_results.json"}
    user.knowfuse("publish", tmp_path / "name", repo).ok()
    assert (hub.model(repo).private, len(hub.model(repo).commits), hub.model(repo).files) == (True, 2, pushed)


def test_every_trainer_asks_for_permission_before_it_trains(user, job, tmp_path):
    assert "no permission" in user.knowfuse(*job, "--hub_model_id", "others/name").error
    assert not (tmp_path / "name" / "config.json").exists()


@pytest.mark.parametrize("job", ["adapter_fusion"], indirect=True)
def test_a_push_that_fails_leaves_a_finished_model_to_publish(user, hub, job, repo, tmp_path):
    hub.faults["/commit/"] = 500
    assert (
        "`knowfuse publish"
        in user.knowfuse(*job, "--public", "--without_text", "--hub_token", WRITE_TOKEN, HF_TOKEN="").error
    )
    hub.faults.clear()
    user.knowfuse("publish", tmp_path / "name", repo, "--public").ok()
    assert (hub.model(repo).private, "infusion_report.json" in hub.model(repo).files) == (False, True)


@pytest.mark.parametrize("job", ["adapter_fusion"], indirect=True)
def test_a_trainer_pushes_without_text_too(user, hub, job, repo):
    assert "as text" not in user.knowfuse(*job, "--without_text").ok().err
    assert [name for name in hub.model(repo).files if "tails" in name] == []


def train_and_push(name, backbone, folder):
    trainer = FAMILIES[name].trainer(backbone, folder)
    trainer.train()
    return trainer.push_to_hub("First", blocking=True).repo_id


@pytest.mark.parametrize("name", FAMILIES)
def test_the_trainers_own_push_to_hub_saves_and_is_private_too(user, hub, repo, tiny_bert, tmp_path, name):
    assert user.call(train_and_push, name, tiny_bert, tmp_path / "name") == repo
    assert (hub.model(repo).private, "README.md" in hub.model(repo).files) == (True, True)


def test_the_stock_trainers_results_are_not_taken_for_ours(user, hub, folder, repo):
    (folder / "eval_results.json").write_text('{"eval_loss": 1.0}')
    user.knowfuse("publish", folder, repo).ok()
    assert b"fine-tuned" not in hub.model(repo).files["README.md"]

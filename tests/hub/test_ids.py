"""Every command with Hub ids: at a revision, and then from the cache alone."""

import io
import json
from pathlib import Path

import datasets
import pytest
from huggingface_hub import ModelCard

import knowfuse
from knowfuse.knowledge.hub_data import HubData
from tests.hub.user import User
from tests.samples import ATTRIBUTES, CORPUS, GLOSSARY, QUESTIONS, STRUCTURES, TRIPLES, write_csv

CARD = """---
license: cc-by-4.0
configs:
- config_name: en
  data_files: [{split: train, path: en/train-*}, {split: validation, path: [en/held-*]}]
- config_name: zh
  data_dir: zh
---
"""


def parquet(rows):
    data = datasets.Dataset.from_list(rows).cast_column("label", datasets.ClassLabel(names=["yes", "no"]))
    data.to_parquet(file := io.BytesIO())
    return file.getvalue()


def json_lines(rows):
    return "\n".join(map(json.dumps, rows))


@pytest.fixture(scope="module")
def commits(hub_server, tiny_bert, attributes_run, graph_run, questions_run, structure_run, tmp_path_factory):
    """Each repository has its content at the tag v1, and nothing usable on main."""

    def table(rows):
        return write_csv(tmp_path_factory.mktemp("table") / "rows.csv", rows).read_bytes()

    runs = {"lexical": attributes_run, "graph": graph_run, "tuned": questions_run, "chinese": structure_run}
    models = {"bert": tiny_bert, **{name: Path(run.args.output_dir) for name, run in runs.items()}}
    models["adapter"] = min((models["graph"] / "adapters").iterdir())
    shards = {
        "en/train-0.parquet": QUESTIONS[:40],
        "en/train-1.parquet": QUESTIONS[40:78],
        "en/held-0.parquet": QUESTIONS[78:],
    }
    data = {
        "glossary": {"README.md": "---\nlicense: mit\n---\n", "LICENSE": "Free", "constraints.csv": table(GLOSSARY)},
        "facts": {"data/train.jsonl": json_lines(ATTRIBUTES), "data/test.jsonl": json_lines(ATTRIBUTES[:2])},
        "graph": {"edges.csv": table(TRIPLES[3:]), "test.csv": table(TRIPLES[:3]), "README.md": "A graph"},
        "task": {
            "README.md": CARD,
            "zh/train.csv": "text,label\n好,a\n坏,b",
            "zh/test.csv": "text,label\n差,b",
            **{name: parquet(rows) for name, rows in shards.items()},
        },
        "texts": {f"{at}.jsonl": json_lines({"text": text} for text in CORPUS[at::2]) for at in range(2)},
        "files": {
            "parts/[zh].txt": "\n".join(map(" ".join, STRUCTURES.items())),
            "asked.txt": "treat the toe",
            "big.bin": "never fetched",
        },
    }
    made = {}
    for kind, repos in {"model": models, "dataset": data}.items():
        for name, files in repos.items():
            made[kind, name] = hub_server.put(f"lab/{name}", files, kind, private=True, tag="v1")
            hub_server.put(f"lab/{name}", {}, kind)
    return made


TASK = "--train_file lab/task@v1 --validation_file lab/task@v1 --dataset_config en"
TRAIN = "--model_name_or_path lab/bert@v1 --max_steps 1 --output_dir OUT"
COMMANDS = {
    "long_answer": f"infuse --method long_answer {TRAIN} --knowledge lab/facts@v1 "
    "--mlm_eval_file hf://datasets/lab/files@v1/asked.txt",
    "adapter_fusion": f"infuse --method adapter_fusion {TRAIN} --knowledge lab/graph@v1 "
    "--model_name_or_path lab/graph@v1",
    "structure": f"infuse --method structure {TRAIN} --corpus lab/texts@v1 --max_seq_length 16 "
    "--knowledge hf://datasets/lab/files@v1/parts/[zh].txt",
    "finetune": f"finetune {TRAIN} {TASK}",
    "compare": "compare --model_name_or_path lab/bert@v1 --checkpoints lab/lexical@v1 --seeds 1 --max_steps 1 "
    f"--output_dir OUT {TASK}",
    "inspect": "inspect lab/graph@v1",
    "predict": "predict lab/lexical@v1 --input_file hf://datasets/lab/files@v1/asked.txt",
    "predict tails": "predict lab/graph@v1 --head mud --relation notice",
    "predict parts": "predict lab/chinese@v1 --character 称",
    "predict labels": "predict lab/tuned@v1 --input_file lab/task@v1:validation --dataset_config en",
    "explain": "explain lab/tuned@v1 --input_file lab/task@v1:dev --dataset_config en",
    "export": "export lab/lexical@v1 OUT",
    "join": "join lab/graph@v1 lab/adapter@v1 --output_dir OUT",
}


@pytest.fixture(scope="module")
def offline_user(hub_server, user):
    offline = User(hub_server, user.home, HF_HUB_OFFLINE="1")
    with offline.process:
        yield offline


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_takes_revisions_and_then_works_offline(user, offline_user, hub, commits, name, tmp_path):
    def run(who, folder):
        done = who.knowfuse(*COMMANDS[name].replace("OUT", str(folder)).split()).ok()
        weights = folder / "model.safetensors"
        return weights.read_bytes() if weights.exists() else "" if name == "compare" else done.out

    user.empty_cache()
    hub.requests.clear()
    online = run(user, tmp_path / "online")
    assert not any("big.bin" in line or "zh/train.csv" in line for line in hub.requests)
    hub.requests.clear()
    assert (run(offline_user, tmp_path / "offline"), hub.requests) == (online, [])
    hub.faults["."] = "drop"
    assert run(user, tmp_path / "cut_off") == online


def inspected(user, *argv):
    return json.loads(user.knowfuse("inspect", *argv, "--json").ok().out)


def test_a_table_on_the_hub_keeps_its_cells_as_text(user, commits):
    read = user.call(knowfuse.Lexicon.load, "lab/glossary@v1")
    assert [record.entity for record in read.records] == [row["term"] for row in GLOSSARY]
    assert read.datasets == [{"id": "lab/glossary", "revision": commits["dataset", "glossary"], "license": "mit"}]


def test_knowledge_is_the_training_split_and_a_graphs_test_file_is_set_aside(user, commits):
    assert inspected(user, "lab/facts@v1")["read"] == len(ATTRIBUTES)
    assert inspected(user, f"lab/facts@{commits['dataset', 'facts']}:test")["read"] == 2
    assert inspected(user, "lab/graph@v1")["set_aside"] == {"test": 3}


def test_a_task_has_all_shards_of_each_split_and_the_classes_names(user, commits):
    data = inspected(user, *TASK.split())["data"]
    assert {name: split["labels"] for name, split in data.items()} == {
        "train": {"no": 26, "yes": 52},
        "validation": {"no": 6, "yes": 12},
    }
    assert inspected(user, "--train_file", "lab/task@v1", "--dataset_config", "zh")["data"]["train"]["read"] == 2


def test_the_card_links_the_backbone_and_the_data_sets_and_gives_their_licence(user, commits, tmp_path):
    user.knowfuse(
        *f"infuse --method long_answer {TRAIN} --knowledge lab/glossary@v1".replace("OUT", str(tmp_path)).split()
    ).ok()
    card = ModelCard.load(tmp_path / "README.md")
    assert (card.data.base_model, card.data.datasets) == ("lab/bert", ["lab/glossary"])
    assert f"lab/glossary, commit {commits['dataset', 'glossary'][:7]} | mit |" in card.text
    (noted,) = json.loads((tmp_path / "config.json").read_bytes())["knowfuse_infusions"]
    assert noted["backbone_revision"] == commits["model", "bert"]


def test_the_start_of_a_corpus_costs_only_its_first_file(user, commits):
    user.empty_cache()
    read = inspected(user, "--corpus", "lab/texts@v1", "--max_corpus_characters", len(CORPUS[0]) + 1)["corpus"]
    assert (read["used"], read["characters"]) == (2, len(CORPUS[0] + CORPUS[2]))
    assert [file.name for file in user.home.glob("hub/*/snapshots/*/*.jsonl")] == ["0.jsonl"]


def put_named_rows(hub, names, card=None, tag=None):
    """Each file's one row holds the file's name. Returns the files."""
    files = {"README.md": f"---\nconfigs: {card}\n---\n"} if card else {}
    for name in names.split():
        row = {"term": name, "definition": "a file"}
        datasets.Dataset.from_list([row]).to_parquet(stored := io.BytesIO())
        by_ending = {".parquet": stored.getvalue(), ".jsonl": json.dumps(row)}
        files[name] = by_ending.get(Path(name).suffix, f"term,definition\n{name},a file")
    hub.put("lab/loose", files, "dataset", tag=tag)
    return files


def files_read(source, config=None):
    return [record.entity for record in knowfuse.Lexicon.load(source, dataset_config=config).records]


SHARD = "-00000-of-00001.parquet"


@pytest.mark.parametrize(
    ("names", "card"),
    [
        ("drugs.csv citations.csv LICENSE", None),
        ("drugs.csv my_test.csv", None),
        ("train.csv my_test.csv test_matched.csv val2.csv labels.csv", None),
        (f"data/train{SHARD} data/test_matched{SHARD} data/test_mismatched{SHARD} data/extra{SHARD}", None),
        (f"data/validation_matched{SHARD} data/test_matched{SHARD}", None),
        ("train/a.csv train/b.csv dev/a.csv notes.csv", None),
        ("train.csv train.jsonl test.csv test.jsonl", None),
        ("a/1.csv a/2.csv b.csv", "[{config_name: x, data_files: [{split: fit, path: [b.csv, ./a/*]}]}]"),
        ("en/train.csv en/my_test.csv zh/train.csv", "[{config_name: default, data_dir: en}, {config_name: zh}]"),
    ],
)
def test_the_splits_are_those_that_datasets_gives(user, hub, names, card, tmp_path):
    for name, content in put_named_rows(hub, names, card).items():
        (file := tmp_path / "loose" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
    theirs = user.call(rows_by_split, tmp_path / "loose")
    assert {split: user.call(files_read, f"lab/loose:{split}") for split in theirs} == theirs
    said = user.knowfuse("inspect", "lab/loose:none").error
    assert f"name one of {', '.join(sorted(theirs))}, as in" in said
    if "train" not in theirs:
        assert "has no split 'train'" in user.knowfuse("inspect", "lab/loose", "--method", "long_answer").error


def rows_by_split(folder):
    loaded = datasets.load_dataset(str(folder), streaming=True)
    return {str(split): [row["term"] for row in rows] for split, rows in loaded.items()}


def test_files_in_no_split_are_named_and_can_be_given_alone(user, hub):
    put_named_rows(hub, "train.csv labels.csv")
    assert "in no split: labels.csv" in user.knowfuse("inspect", "lab/loose").ok().err
    put_named_rows(hub, "drugs.csv my_test.csv")
    place = user.knowfuse("inspect", "lab/loose").error.split()[-1]
    assert user.call(files_read, place) == ["drugs.csv"]


@pytest.mark.parametrize("names", ["training_data/train.csv training_data/test.csv", "Train.csv Test.csv"])
def test_a_test_file_that_datasets_would_train_on_is_refused(user, hub, names):
    put_named_rows(hub, names)
    assert "est.csv, which is named like test data" in user.knowfuse("inspect", "lab/loose").error


def test_a_graphs_only_file_is_not_trained_on_if_it_is_the_test_split(user, hub, tmp_path):
    hub.put("lab/loose", {"my_test.csv": write_csv(tmp_path / "rows.csv", TRIPLES).read_bytes()}, "dataset")
    assert "no split 'train'" in user.knowfuse("inspect", "lab/loose", "--method", "adapter_fusion").error


@pytest.mark.parametrize("by_commit", [False, True])
def test_the_export_to_parquet_keeps_its_configurations_and_splits_apart(user, hub, by_commit):
    names = "cola/train/0000 cola/test/0000 mnli/partial-train/0000 mnli/partial-train/0001 mnli/test_matched/0000 "
    put_named_rows(hub, f"{names}mnli/test_mismatched/0000 ".replace(" ", ".parquet "), tag="refs/convert/parquet")
    revision = hub.repos["dataset", "lab/loose"].refs["main"] if by_commit else "refs/convert/parquet"
    source = f"lab/loose@{revision}"
    assert "--corpus_config: cola, mnli" in user.knowfuse("inspect", source).error
    assert user.call(files_read, source, "cola") == ["cola/train/0000.parquet"]
    assert user.call(files_read, source, "mnli") == [f"mnli/partial-train/000{at}.parquet" for at in (0, 1)]
    assert user.call(files_read, f"{source}:test_matched", "mnli") == ["mnli/test_matched/0000.parquet"]
    assert user.call(files_read, f"hf://datasets/{source}/cola/test/0000.parquet") == ["cola/test/0000.parquet"]


def test_a_cards_files_are_looked_for_only_in_its_repository(user, hub):
    put_named_rows(hub, "a.csv", f"[{{config_name: x, data_files: '{hub.url}/a.csv'}}]")
    assert "is not in the repository" in user.knowfuse("inspect", "lab/loose").error


def test_what_an_interrupted_download_left_is_not_taken_for_the_whole(user, hub, commits):
    user.empty_cache()
    for failing in ("train-1", "."):
        hub.faults[failing] = 429
        assert "lab/task" in user.knowfuse("inspect", *TASK.split()).error


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("inspect lab/none", "the Hub has no such repository, or it is private"),
        ("inspect lab/facts@v9", "error: lab/facts@v9: no such file"),
        ("inspect https://example.invalid/datasets/lab/facts", "give its id"),
        ("inspect lab/facts", "has no file of data"),
        ("inspect lab/facts@v1:validation", "has no split 'validation'; name one of test, train"),
        ("inspect hf://datasets/lab/files@v1/none.csv", "has no none.csv"),
        ("inspect hf://datasets/lab/files@v1/../..", "has no ../.."),
        ("inspect hf://lab/files", "is named hf://datasets/owner/name@revision/path"),
        ("inspect --train_file lab/task@v1", "--dataset_config or --corpus_config: en, zh"),
        ("predict lab/lexical@v9 --text a", "no such revision"),
        ("predict lab/none --text a", "the Hub has no such repository, or it is private"),
    ],
)
def test_a_wrong_id_is_named(user, commits, command, cause):
    assert cause in user.knowfuse(*command.split()).error


@pytest.mark.parametrize("command", ["inspect lab/facts@v1", "predict lab/lexical@v1 --text a"])
@pytest.mark.parametrize(("fault", "cause"), [(429, "rate limit"), (500, "server error"), ("drop", "connection")])
def test_a_download_that_fails_is_named_and_a_second_try_completes_it(user, hub, commits, command, fault, cause):
    user.empty_cache()
    hub.faults[r"train\.jsonl|\.safetensors"] = fault
    assert cause in user.knowfuse(*command.split()).error
    hub.faults.clear()
    user.knowfuse(*command.split()).ok()


@pytest.mark.parametrize("command", ["inspect lab/facts@v1", "predict lab/lexical@v1 --text a"])
def test_offline_what_is_not_in_the_cache_is_named(user, offline_user, command):
    user.empty_cache()
    assert "HF_HUB_OFFLINE" in offline_user.knowfuse(*command.split()).error


@pytest.mark.parametrize("name", ["glossary", "data/glossary.csv", "data/a/b", "here/train", "数据/词典", Path("a/b")])
def test_a_mistyped_path_is_not_sent_to_the_hub(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("here").mkdir()
    assert HubData.parse(name) is None
    assert HubData.parse("here/train@main") == HubData("here/train", "main")

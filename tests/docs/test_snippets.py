"""Every snippet of the README and the docs, on made-up files under the names that it uses, and on the tiny BERT."""

import json
import math
import re
import shutil
from pathlib import Path

import pandas
import pytest

from tests.docs.snippets import HAS_ADAPTERS, ROOT, run_page, snippets_in
from tests.hub.user import User
from tests.samples import (
    ATTRIBUTES,
    CORPUS,
    GLOSSARY,
    MENTIONS,
    QUESTIONS,
    SENSES,
    TRIPLES,
    save_tiny_bert,
    write_csv,
    write_jsonl,
)
from tests.tasks.rows import PASSAGES, REVIEWS

PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if snippets_in(page)]
BACKBONES = [
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-chinese",
    "sentence-transformers/all-MiniLM-L6-v2",
    "microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract-fulltext",
]
RATINGS = [{"text": row["text"], "stars": 1 + 4 * row["label"]} for row in REVIEWS]
VARIABLES = {
    "frame": pandas.DataFrame({"Begriff": ["Apnoe"], "Erklärung": ["Atemstillstand"]}),
    "test_frame": pandas.DataFrame(RATINGS[:6]),
}
HETIONET = [
    *(
        {**row, "head_type": row["head_type"].replace("Drug", "Compound")}
        for row in TRIPLES
        if row["tail_type"] != "Drug"
    ),
    *({**TRIPLES[2], "head_type": "Compound", "head": f"drug {at}"} for at in range(1000)),
    {**TRIPLES[2], "head_type": "Compound", "head": "Theophylline", "relation": "Compound treats Disease"},
]
PUBMEDQA = {
    str(at): {"QUESTION": row["question"], "CONTEXTS": [row["context"]], "final_decision": row["label"]}
    for at, row in enumerate(QUESTIONS)
}
ANSWERS = {pmid: row["final_decision"] for pmid, row in list(PUBMEDQA.items())[:12]}
WORDS = sorted({*re.findall("[a-z]+", " ".join(MENTIONS).lower()), "cheap", "expensive", "meal"})
FILES = {
    "glove.txt": "".join(f"{word} {math.sin(at)} {math.cos(at)} 0.5\n" for at, word in enumerate(WORDS)),
    "synonyms.txt": "cheap meal\ntoe disease\n",
    "antonyms.txt": "cheap expensive\nmud water\n",
    "SimLex-999.txt": "cheap meal 5\ncheap expensive 0\ntoe mud 2\n",
    "questions-words.txt": "cheap expensive mud water\n",
    "glossary.csv glossary.xlsx": GLOSSARY,
    "dictionary.tsv WSP/val.txt WSP/test.txt": SENSES,
    "DCP/val.txt DCP/test.txt": ATTRIBUTES,
    "triples.csv wn18rr/train.csv": [*TRIPLES, {**TRIPLES[0], "head": "aspirin", "relation": "treats"}],
    "changes.csv": [{"head": "aspirin", "relation": "treats", "tail": "fever"}],
    "hetionet/edges.csv": HETIONET,
    "train.csv train.tsv CHIP-CTC_train.json train_few_all.json": REVIEWS[12:],
    "test.csv test.tsv dev.tsv new.tsv CHIP-CTC_dev.json test_public.json": REVIEWS[:12],
    "ratings.csv": RATINGS[6:],
    "questions.csv": [{**row, "word": "bat", "sentence": "a bat cave"} for row in QUESTIONS],
    "cmrc2018_trial.json": PASSAGES[12:],
    "cmrc2018_dev.json": PASSAGES[:12],
    "records.txt records/a.txt reviews.txt cmrc2018/a.txt drcd/a.txt dcp/a.txt": "\n".join(CORPUS),
    "notes.txt": "\n".join(MENTIONS * 5),
    "my_table.txt": "称 ⿰禾尔",
    "ori_pqal.json pubmedqa/data/ori_pqal.json": json.dumps(PUBMEDQA),
    "test_ground_truth.json pubmedqa/data/test_ground_truth.json": json.dumps(ANSWERS),
}
# The models that a page takes from another one.
MODELS = {
    "adapter-fusion": {"tuned-on-medqa": "exam_run"},
    "fine-tuning": {"out": "attributes_run"},
    "long-answer": {"out-glossary": "attributes_run"},
    "other-libraries": {"out": "attributes_run", "tuned": "questions_run"},
    "predicting": {"tuned": "questions_run"},
    "publishing": {"out": "attributes_run"},
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content, encoding="utf-8")
    elif path.suffix == ".xlsx":
        pandas.DataFrame(content).to_excel(path, index=False)
    elif path.suffix == ".json":
        write_jsonl(path, content)
    else:
        write_csv(path, content, delimiter="," if path.suffix == ".csv" else "\t")


@pytest.fixture(scope="module")
def reader(hub_server, tmp_path_factory):
    backbone = save_tiny_bert(tmp_path_factory.mktemp("backbone"), positions=512)
    for name in BACKBONES:
        hub_server.put(name, backbone)
    rows = ["\n".join(map(json.dumps, each)) for each in (REVIEWS[12:], REVIEWS[:12])]
    splits = "[{split: train, path: a.jsonl}, {split: validation, path: b.jsonl}]"
    card = f"---\nconfigs:\n- config_name: en\n  data_files: {splits}\n---\n"
    hub_server.put("user/reviews", {"README.md": card, "a.jsonl": rows[0], "b.jsonl": rows[1]}, "dataset")
    glossary = write_csv(tmp_path_factory.mktemp("glossary") / "glossary.csv", GLOSSARY)
    hub_server.put("user/glossary", glossary.parent, "dataset", tag="v1")
    user = User(hub_server, tmp_path_factory.mktemp("home"))
    with user.process:
        yield user


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.stem, marks=[pytest.mark.any_version] * ("adapter" not in page.stem))
        for page in PAGES
    ],
)
def test_the_pages_snippets_run_in_order(page, reader, hub, umls, graph_run, request, tmp_path):
    for names, content in FILES.items():
        for name in names.split():
            write(tmp_path / name, content)
    for name, run in MODELS.get(page.stem, {}).items():
        shutil.copytree(request.getfixturevalue(run).args.output_dir, tmp_path / name)
    shutil.copytree(min(Path(graph_run.args.output_dir).glob("adapters/*")), tmp_path / "my_adapter")
    release = shutil.copytree(umls, tmp_path / "release" / "2026AA").parent
    shutil.make_archive(tmp_path / "umls-2026AA-metathesaurus-full", "zip", release)
    for folder in ("examples", "benchmarks"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    for name in ("user/name", "user/classifier"):
        hub.repos.pop(("model", name), None)
    passed_over = reader.call(run_page, page, tmp_path, VARIABLES)
    assert len(passed_over) == (page.stem == "adapter-fusion" and not HAS_ADAPTERS)

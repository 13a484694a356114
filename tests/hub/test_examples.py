"""The notebook and `make checkpoints`, with the tiny BERT under the names of their backbones."""

import runpy
import subprocess
from pathlib import Path

import pytest

from knowfuse import InputError
from tests.samples import ATTRIBUTES, TRIPLES, write_csv

ROOT = Path(__file__).parents[2]
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.mark.any_version
def test_the_notebook_ends_with_a_private_model_that_answers(hub, tiny_bert, tmp_path, monkeypatch):
    import nbclient
    import nbformat

    hub.put(MINILM, tiny_bert)
    for name, value in hub.environment(tmp_path / "home").items():
        monkeypatch.setenv(name, value)
    notebook = nbformat.read(ROOT / "examples" / "glossary_to_hub.ipynb", 4)
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=300)
    assert "'label': 'sleep apnea'" in notebook.cells[-1].outputs[-1].data["text/plain"]
    published = hub.model("user/glossary-minilm")
    assert (published.private, b"hpo.jax.org" in published.files["README.md"]) == (True, True)


def make_checkpoints(checkpoints, *argv):
    runpy.run_path(str(ROOT / "tools" / "reference_checkpoints.py"))["make"](checkpoints, list(map(str, argv)))


@pytest.mark.any_version
def test_reference_checkpoints_are_published_only_if_all_have_learned(user, hub, tiny_bert, tmp_path):
    hub.put(MINILM, tiny_bert)
    facts = write_csv(tmp_path / "facts.csv", [{**row, "category": "definition"} for row in ATTRIBUTES])
    graph = ["--knowledge", write_csv(tmp_path / "graph.csv", TRIPLES), "--num_groups", 1, "--probe_fraction", 0.2]
    learns = ("learns", [*graph, "--max_steps", 150, "--learning_rate", 1e-2, "--reduction_factor", 2])
    idles = ("idles", ["--knowledge", facts, "--categories", "definition", "--max_steps", 1, "--learning_rate", 1e-9])
    flags = ["user", "--output_dir", tmp_path / "made"]

    with pytest.raises(InputError, match="idles: its probe shows no gain"):
        user.call(make_checkpoints, {"adapter_fusion": learns, "long_answer": idles}, *flags)
    assert len(hub.model("user/learns").commits) == 1
    weights = tmp_path / "made" / "learns" / "model.safetensors"
    written = weights.stat().st_mtime_ns
    user.call(make_checkpoints, {"adapter_fusion": learns}, *flags)
    assert (hub.model("user/learns").files[weights.name], weights.stat().st_mtime_ns) == (weights.read_bytes(), written)


def test_make_checkpoints_asks_for_the_namespace():
    done = subprocess.run(["make", "--dry-run", "checkpoints"], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, "NAMESPACE=name" in done.stderr) == (2, True)

"""knowfuse as it is distributed, outside the checkout."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.environments import output_of, without_knowfuse
from tests.samples import ATTRIBUTES, CORPUS, TRIPLES, write_csv

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.any_version


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """Built from a repository of the files that git has or would take, so that no stale build product helps."""
    folder, dist = tmp_path_factory.mktemp("repository"), tmp_path_factory.mktemp("dist")
    for name in output_of("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "All"]):
        output_of("git", *command, cwd=folder)
    output_of(sys.executable, "-m", "build", "--outdir", dist, folder)
    return {"wheel": min(dist.glob("*.whl")), "archive": min(dist.glob("*.tar.gz")), "git": f"git+{folder.as_uri()}"}


def test_twine_accepts_both_distributions(sources):
    said = output_of(sys.executable, "-m", "twine", "check", "--strict", sources["wheel"], sources["archive"])
    assert said.count("PASSED") == 2


@pytest.mark.parametrize("source", ["wheel", "archive", "git"])
def test_installed_it_infuses_by_every_method(sources, source, tiny_bert, tmp_path):
    python = without_knowfuse(sys.executable, tmp_path / "venv")
    output_of(python, "-m", "pip", "install", "--no-deps", sources[source], cwd=tmp_path)
    assert str(tmp_path) in output_of(python, "-c", "import knowfuse; print(knowfuse.__file__)", cwd=tmp_path)
    (tmp_path / "corpus.txt").write_text("\n".join(CORPUS), encoding="utf-8")
    for method, inputs in {
        "long_answer": ["--knowledge", write_csv(tmp_path / "facts.csv", ATTRIBUTES)],
        "adapter_fusion": ["--knowledge", write_csv(tmp_path / "graph.csv", TRIPLES)],
        "structure": ["--corpus", "corpus.txt", "--max_seq_length", 16],
    }.items():
        job = ["--method", method, "--model_name_or_path", tiny_bert, "--output_dir", method, "--max_steps", 1]
        output_of(python.with_name("knowfuse"), "infuse", *job, *inputs, cwd=tmp_path)
        files = {file.name for file in (tmp_path / method).iterdir()}
        assert {"README.md", "model.safetensors", f"modeling_{method}.py"} <= files
        assert json.loads((tmp_path / method / "infusion_report.json").read_bytes())["training"]["steps"] >= 1

"""The benchmarks run. Nothing here looks at a time."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.speed.__main__ import NEED_ADAPTERS, WORK
from tests.samples import MENTIONS, TRIPLES, save_tiny_bert, shared_file, write_csv

RATIO = r"peer / ours [\d.]+ \([\d.]+ to [\d.]+\)"
LINES = {
    "fusion": (RATIO, 3),
    "adapter": (RATIO, 1),
    "long_answer": (RATIO, 3),
    "structure": (RATIO, 2),
    "pipeline": (r"[\d,]+ tokens a second, [\d.]+% of a step", 3),
    "umls": (rf"{RATIO}|peak is [\d.]+ GB", 2),
    "start": ("imports no torch", 2),
}


def printed_by(module, *flags):
    """In a process of its own, since it changes the libraries' settings."""
    command = list(map(str, [sys.executable, "-m", f"benchmarks.{module}", *flags]))
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[1])
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.mark.parametrize("beside_adapters", [True, pytest.param(False, marks=pytest.mark.any_version)])
def test_each_pair_prints_its_ratio_and_spread(beside_adapters, tmp_path):
    if beside_adapters:
        pytest.importorskip("adapters", reason="needs the `adapters` extra; `make test-oldest` runs this")
    names = [name for name in WORK if (name in NEED_ADAPTERS) == beside_adapters]
    data, model = shared_file("wsp/val.txt").parents[1], save_tiny_bert(tmp_path / "bert", positions=512)
    flags = ["--english", model, "--chinese", model, "--rounds", 1, "--size", 0.01]
    printed = printed_by("speed", data, "--only", *names, *flags)
    patterns = "|".join(LINES[name][0] for name in names)
    assert len(re.findall(patterns, printed)) == sum(LINES[name][1] for name in names)


@pytest.mark.any_version
def test_growth_is_measured_at_two_sizes():
    assert len(re.findall(r"MB at [\d,]+; .* MB at", printed_by("growth", "--size", 0.003))) == 8


@pytest.mark.any_version
def test_vectors_are_timed_beside_a_loop_that_finds_the_same_and_are_scored():
    printed = printed_by("vector_scale", "--words", 500, "--size", 8, "--named", 100, "--rounds", 1)
    assert re.search(rf"{RATIO}; largest error: ours \de-0[5-9], the peer's \de-0[4-9]\n.*peak [\d.]+ GB", printed)
    printed = printed_by("vectors", shared_file("wordsim").parent, "--only", "refine", "--methods", "skip_gram")
    assert printed.count("SimLex-999.txt: spearman, 372 of 999") == 2


@pytest.mark.any_version
def test_edits_are_scored_and_the_entity_tokenizer_is_timed_beside_the_backbones(tiny_bert, tmp_path):
    graph, corpus = write_csv(tmp_path / "graph.csv", TRIPLES), tmp_path / "corpus.txt"
    corpus.write_text("\n".join(MENTIONS))
    printed = printed_by("edits", graph, "--model", tiny_bert, "--edits", 5, "--others", 9, "--max_steps", 2)
    assert len(re.findall(r"(\| [\d.]+% ){4}\|", printed)) == 2
    printed = printed_by("entity_tokenizer", graph, "--corpus", corpus, "--model", tiny_bert, "--entities", 200)
    assert len(re.findall(RATIO, printed)) == 3


def test_the_gpu_script_passes_on_the_cpu_in_half_precision():
    small = ["--layers", 2, "--width", 64, "--rounds", 1, "--size", 0.01, "--only", "fusion", "adapter"]
    printed = printed_by("gpu", "--device", "cpu", "--precisions", "bf16", *small)
    differences = list(map(float, re.findall(r"(\S+) from the CPU", printed)))
    assert len(differences) == 2 * (3 + 3 * 6)
    assert min(differences) > 0

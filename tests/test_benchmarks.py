"""The benchmarks run. Nothing here looks at a time."""

import re

import pytest

from benchmarks.speed.__main__ import WORK, main
from tests.samples import save_tiny_bert, shared_file

PAIRS = {"fusion": 3, "adapter": 1, "umls": 1, "long_answer": 2, "structure": 2}


@pytest.mark.parametrize("work", WORK)
def test_it_prints_each_pairs_ratio_and_spread(work, tmp_path, capsys):
    if work in ("fusion", "adapter"):
        pytest.importorskip("adapters", reason="needs the `adapters` extra; `make test-oldest` runs this")
    data, model = shared_file("wsp/val.txt").parents[1], save_tiny_bert(tmp_path / "bert", positions=512)
    main(list(map(str, [data, "--only", work, "--english", model, "--chinese", model, "--rounds", 1, "--size", 0.01])))
    assert len(re.findall(r"peer / ours [\d.]+ \([\d.]+ to [\d.]+\)", capsys.readouterr().out)) == PAIRS[work]

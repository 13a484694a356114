import json
import runpy
import sys
from pathlib import Path

import pytest

from tests.commands.running import EXAMPLES, json_output, output, recipes_with, refusal
from tests.hub.cards import shown_texts
from tests.samples import ENTITIES, MENTIONS, TRIPLES, write_csv
from tests.tasks.rows import REVIEWS

SOURCES = ["--knowledge", "ontology.csv", "terms.csv", "--corpus", "corpus.txt"]
OWN = """
from knowfuse.methods.objectives.kinds.triple_mask import TripleMask

class TailMask(TripleMask):
    name = "tail_mask"
    example = TripleMask.question
"""


@pytest.fixture
def job(tmp_path, monkeypatch, tiny_bert):
    monkeypatch.chdir(tmp_path)
    for name, rows in {"ontology": TRIPLES, "terms": ENTITIES, "task": REVIEWS[:40]}.items():
        write_csv(Path(f"{name}.csv"), rows)
    Path("corpus.txt").write_text("\n".join(MENTIONS))
    quick = ["--max_seq_length", 48, "--disable_tqdm", "true", "--bf16", "false"]
    return [*SOURCES, "--model_name_or_path", tiny_bert, "--output_dir", "out", *quick]


@pytest.mark.any_version
@pytest.mark.parametrize("recipe", recipes_with("method: objectives"), ids=lambda recipe: recipe.stem)
def test_each_recipe_runs_for_a_step_and_is_in_the_docs(capsys, job, recipe):
    assert "Wrote the model" in output(capsys, "infuse", recipe, *job, "--max_steps", 1, "--max_train_samples", 20)
    assert f"`{recipe.stem.removeprefix('objectives_')}`" in (EXAMPLES.parent / "docs/objectives.md").read_text(
        encoding="utf-8"
    )


def test_inspect_gives_the_match_rate_and_refuses_what_infuse_would(capsys, job):
    summary = json_output(capsys, "inspect", *SOURCES)
    assert (summary["mentions"]["match_rate"], summary["aliases"]) == (1, len(ENTITIES))
    assert "100.0% of its 96 sentences mention an entity" in output(capsys, "inspect", *SOURCES)


def test_a_corpus_that_matches_almost_nothing_is_one_line(capfd, job):
    Path("corpus.txt").write_text("the mud\n" + "Rien ici.\n" * 99)
    assert "only 1 of 100 sentences (1.0%)" in refusal(capfd, "inspect", *SOURCES)


def test_a_file_adds_an_objective_and_the_result_fills_masks_and_is_publishable(capfd, job):
    Path("mine.py").write_text(OWN)
    own = ["--objectives_file", "mine.py", "--objectives", "tail_mask, entity-mask: 0.5", "--max_steps", 1]
    assert "tail_mask" in output(capfd, "infuse", "--method", "objectives", *job, *own)
    assert "entity_mask: masked token accuracy" in shown_texts(Path("out/README.md").read_text(encoding="utf-8"))
    assert len(json_output(capfd, "predict", "out", "--text", "mud [MASK] toe")["masks"][0]) == 5
    assert "needs --text" in refusal(capfd, "predict", "out", "--head", "mud", "--relation", "treat")
    assert "is a stock model already" in refusal(capfd, "export", "out", "plain")
    assert "Nothing was uploaded" in output(capfd, "publish", "out", "user/name", "--dry_run")


def test_a_comparison_ranks_the_objectives_beside_one_plain_mlm(capsys, job):
    sweep = ["--sweep.objectives", "triple_mask", "supersense", "--max_tokens", 500, "--finetune.max_steps", 1]
    output(capsys, "compare", "--method", "objectives", *job, "--train_file", "task.csv", "--seeds", 1, *sweep)
    kinds = sorted(folder.name.partition("-")[0] for folder in Path("out/infusions").iterdir())
    assert kinds == ["infused", "infused", "plain_mlm", "shuffled", "shuffled"]
    header, _, first, _ = Path("out/report.md").read_text(encoding="utf-8").split("\n\n")[2].splitlines()
    assert "test: shuffled" in header
    assert json.loads(Path("out/comparison.json").read_bytes())["chosen_setup"] in first.replace("\\", "")


@pytest.mark.any_version
def test_the_benchmark_runs(capsys, job, tiny_bert, monkeypatch):
    lines = (
        f'{at:08} 0{5 + at % 2} n 01 w{at} 0 001 @ {(at + 1) % 60:08} n 0000 | a {at}; "the w{at}"\n'
        for at in range(60)
    )
    Path("data.noun").write_text("".join(lines))
    only = ["--only", "verbalized", "entity_link", "--tokens", "300"]
    monkeypatch.setattr(sys, "argv", ["objectives", ".", ".", "--model", str(tiny_bert), *only])
    runpy.run_path(str(EXAMPLES.parent / "benchmarks" / "objectives.py"), run_name="__main__")
    assert capsys.readouterr().out.count("\n| `") == 2

import json
from pathlib import Path

import pytest

from knowfuse.vectors import Vectors
from tests.commands.running import EXAMPLES, json_output, output, recipes_with, refusal
from tests.methods.entities.samples import rows_of
from tests.samples import ENTITIES, MENTIONS, TRIPLES, write_csv
from tests.tasks import rows as task_rows

TAGS = [{**TRIPLES[0], "relation": relation} for relation in ("polarity", "part_of_speech")]


@pytest.fixture
def job(tmp_path, monkeypatch, tiny_bert):
    monkeypatch.chdir(tmp_path)
    knowledge = [write_csv(Path("graph.csv"), TRIPLES + TAGS), write_csv(Path("terms.csv"), ENTITIES)]
    quick = ["--max_steps", 1, "--disable_tqdm", "true", "--bf16", "false"]
    return ["--knowledge", *knowledge, "--model_name_or_path", tiny_bert, "--output_dir", "out", *quick]


@pytest.mark.any_version
@pytest.mark.parametrize("recipe", recipes_with("method: entities"), ids=lambda recipe: recipe.stem)
def test_each_recipe_runs_with_what_it_asks_for_and_is_in_the_docs(capsys, job, recipe):
    Path("corpus.txt").write_text("\n".join(MENTIONS))
    Vectors.load({row["name"]: [at, at % 3] for at, row in enumerate(ENTITIES)}).save("entities.safetensors")
    files = {"--corpus": "corpus.txt", "--vectors_file": "entities.safetensors"}
    asked = [each for flag, file in files.items() if flag in recipe.read_text() for each in (flag, file)]
    assert "The model carries" in output(capsys, "infuse", recipe, *job, *asked) or "k_adapter" in recipe.stem
    page = (EXAMPLES.parent / "docs/carried-knowledge.md").read_text(encoding="utf-8")
    assert f"`{recipe.stem.removeprefix('entities_')}`" in page


def test_ask_edit_and_ask_again(capsys, facts_run, tmp_path):
    model, question = facts_run.args.output_dir, ["--head", "today toe disease", "--relation", "treat"]
    assert json_output(capsys, "predict", model, *question)["answers"][0]["name"] == "mud"
    changes = write_csv(tmp_path / "new.csv", rows_of([("today toe disease", "treat", "[bold]x[/bold]")]))
    assert "New entities (1): [bold]x[/bold]" in output(capsys, "edit", model, tmp_path / "edited", "--change", changes)
    assert "[bold]x[/bold]" in output(capsys, "predict", tmp_path / "edited", *question)
    assert "names no known entity" in output(capsys, "predict", model, "--text", "the cave treat [MASK]")
    shown = output(capsys, "explain", tmp_path / "edited", "--text", "today toe disease treat [MASK].", "--top_k", 1)
    assert "| treat |" in shown and "and 1 more" in shown


def test_an_edit_never_overwrites(capfd, facts_run, tmp_path):
    model, changes = facts_run.args.output_dir, write_csv(tmp_path / "new.csv", TRIPLES[:1])
    assert "already finished there" in refusal(capfd, "edit", model, model, "--remove", changes)


def test_without_a_fact_memory_it_fills_masks_and_is_not_exported(capfd, job):
    output(capfd, "infuse", "--method", "entities", "--mechanisms", "sentence_tree", *job)
    assert len(json_output(capfd, "predict", "out", "--text", "today mud notice [MASK]")["masks"]) == 1
    assert "no place for this model's knowledge" in refusal(capfd, "export", "out", "plain")
    assert "needs knowledge.json, which holds all entities" in refusal(
        capfd, "publish", "out", "user/name", "--dry_run", "--without_text"
    )


def test_a_model_that_carries_umls_is_not_published(capfd, job, umls):
    output(capfd, "infuse", "--method", "entities", *job[3:], "--knowledge", umls, "--max_probe_samples", 5)
    assert "UMLS content may not be redistributed" in refusal(capfd, "publish", "out", "user/name", "--dry_run")


@pytest.mark.parametrize("rows", ["REVIEWS", "PASSAGES", "SENTENCES"])
def test_tasks_fine_tune_it_and_it_still_carries_its_knowledge(capsys, facts_run, tmp_path, rows):
    (task := tmp_path / "task.jsonl").write_text("\n".join(map(json.dumps, getattr(task_rows, rows))))
    flags = ["--train_file", task, "--max_steps", 1, "--output_dir", tmp_path / "tuned"]
    output(capsys, "finetune", "--model_name_or_path", facts_run.args.output_dir, *flags)
    used = json_output(capsys, "explain", tmp_path / "tuned", "--text", "today mud")["knowledge"]
    assert {each["fact"]["tail"] for each in used} == {"night", "toe fever"}

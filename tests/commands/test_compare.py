import json
from pathlib import Path

import pytest

from knowfuse.commands.compare_flags import StageFlags, flags_in
from knowfuse.vectors import Vectors
from tests.commands.running import EXAMPLES, in_two_processes, output, refusal
from tests.samples import ATTRIBUTES, CORPUS, ENTITIES, MENTIONS, SENSES, STRUCTURES, TRIPLES, write_csv
from tests.tasks.rows import REVIEWS

RECIPES = sorted(EXAMPLES.glob("configs/compare_*.yaml"))


@pytest.fixture
def job(tmp_path, monkeypatch, tiny_bert):
    monkeypatch.chdir(tmp_path)
    for name, rows in {"senses": SENSES, "facts": ATTRIBUTES, "graph": TRIPLES, "task": REVIEWS[:40]}.items():
        write_csv(Path(f"{name}.csv"), rows)
    steps = ["--infuse.max_steps", 1, "--finetune.max_steps", 1, "--disable_tqdm", "true", "--bf16", "false"]
    return ["--model_name_or_path", tiny_bert, "--train_file", "task.csv", "--output_dir", "out", *steps]


def results():
    return json.loads(Path("out/comparison.json").read_bytes())


def inputs_for(recipe, umls, tiny_bert):
    """What a recipe asks to be added, and what the tiny BERT's 160 positions need."""
    if "umls" in recipe.stem:
        return ["--knowledge", umls, "--infuse.max_train_samples", 60, "--max_probe_samples", 5]
    if "structure" in recipe.stem:
        Path("ids.txt").write_text(
            "".join(f"{each}\t{parts}\n" for each, parts in STRUCTURES.items()), encoding="utf-8"
        )
        Path("corpus.txt").write_text("\n".join(CORPUS), encoding="utf-8")
        return ["--knowledge", "ids.txt", "--corpus", "corpus.txt", "--max_seq_length", 32, "--checkpoints", tiny_bert]
    if "objectives" in recipe.stem or "entities" in recipe.stem:
        Vectors.load({row["name"]: [at, 1, at % 3] for at, row in enumerate(ENTITIES)}).save("entities.safetensors")
        write_csv(Path("ontology.csv"), TRIPLES)
        write_csv(Path("terms.csv"), ENTITIES)
        Path("corpus.txt").write_text("\n".join(MENTIONS), encoding="utf-8")
    if recipe.stem.endswith(("hpo", "objectives", "entities")):
        write_csv(Path("validation.csv"), REVIEWS[40:50])
        write_csv(Path("test.csv"), REVIEWS[50:])
        return ["--knowledge", "graph.csv"] if "hpo" in recipe.stem else ["--max_seq_length", 48, "--arms", "plain_mlm"]
    return ["--knowledge", "senses.csv" if "senses" in recipe.stem else "facts.csv", "--method", "long_answer"]


@pytest.mark.any_version
@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.stem)
def test_each_recipe_runs_for_a_step(capsys, job, recipe, umls, tiny_bert):
    output(capsys, "compare", recipe, *job, *inputs_for(recipe, umls, tiny_bert), "--seeds", 1)
    runs = [arm["runs"][0] for setup in results()["setups"] for arm in setup["arms"]]
    assert {run["settings"]["max_steps"] for run in runs} == {1}
    infused = [setup["arms"][1]["runs"][0]["folder"] for setup in results()["setups"]]
    assert len(set(infused)) == len(infused)


def test_it_says_how_long_it_will_take_before_it_writes_anything_and_then_resumes(capsys, job):
    job += ["--method", "long_answer", "--knowledge", "facts.csv", "--arms", "infused", "--seeds", 1]
    printed = output(capsys, "compare", *job, "--dry_run")
    assert "0 of 2 runs are finished. Infusions left: 1." in printed and "That will take about" in printed
    assert not Path("out").exists()
    assert "Cannot tell." in output(capsys, "compare", *job)
    assert "2 of 4 runs are finished" in output(capsys, "compare", *job, 2, "--dry_run")


def test_two_processes_compare_through_the_example_script(job):
    flags = ["--method", "adapter_fusion", "--knowledge", "graph.csv", "--arms", "plain_mlm", "--seeds", 1]
    assert in_two_processes("run_comparison.py", *job, *flags).count("Wrote comparison.json") == 1
    assert results()["environment"]["processes"] == 2


def test_a_recipe_and_flags_give_typed_settings_and_the_later_one_wins(tmp_path):
    (tmp_path / "a.yaml").write_text("method: long_answer\nlearning_rate: 1e-5\nprompt_length: 9\noutput_dir: x\n")
    (tmp_path / "b.yaml").write_text(
        "variants:\n  one:\n  two: {answer: discrete, patience: 1}\nanswer: similarity\nprompt_length: 2\n"
        "infuse: a.yaml\nsweep:\n  max_length: [8, 9]\n  finetune: {learning_rate: [1e-4, 2e-4]}\n"
    )
    given = [str(tmp_path / "b.yaml"), "--max_length=7", "--no_entity_slot", "--patience", "3", "--bf16", "no"]
    stages = StageFlags("long_answer")
    for flag in flags_in(given):
        if flag != ("method", ["long_answer"]):
            stages.add(*flag)
    assert stages.settings == {
        "infuse.learning_rate": 1e-5,
        "infuse.prompt_length": 2,
        "infuse.answer": "similarity",
        "infuse.entity_slot": False,
        "infuse.bf16": False,
        "finetune.bf16": False,
        "finetune.max_length": 7,
        "finetune.patience": 3,
    }
    assert stages.sweep == {"finetune.learning_rate": [1e-4, 2e-4]}
    assert stages.variants == {"one": {}, "two": {"infuse.answer": "discrete"}}


def test_a_stages_recipe_yields_to_flags_before_it():
    flags = flags_in(["--sweep.infuse.learning_rate", "1", "--infuse", str(EXAMPLES / "configs/paper_senses.yaml")])
    assert flags[-1] == ("sweep.infuse.learning_rate", ["1"])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--learning_rate 1e-4", "give --infuse.learning_rate or --finetune.learning_rate"),
        ("--prompt_lenght 2", "did you mean prompt_length?"),
        ("--seed 1", "give --seeds"),
        ("--seeds 1 1", "--seeds must be different"),
        ("--arms untrained_adapter", "is not one of backbone, infused, shuffled, plain_mlm"),
        ("--sweep.prompt_length 1 x", "invalid int value: 'x'"),
        ("--sweep.prompt_length 1 0", "--prompt_length must be above 0"),
        ("--sweep.prompt_length 1 999", "a template has room for"),
        ("--sweep.max_length 9 999", "at most 160"),
        ("--sweep prompt_length", "--sweep.SETTING A B"),
        ("--metric_for_best_model spearman", "one of f1, accuracy"),
        ("--checkpoints ./no/such/model", "no such file or folder"),
    ],
)
def test_bad_input_is_one_line_before_anything_trains(capfd, job, flags, cause):
    assert cause in refusal(
        capfd, "compare", *job, "--method", "long_answer", "--knowledge", "facts.csv", *flags.split()
    )
    assert not Path("out").exists()

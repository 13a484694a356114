import json
import subprocess
import sys
from pathlib import Path

import pytest
from transformers import AutoModel

from tests.commands.running import json_output, output, recipes_with, refusal
from tests.samples import ATTRIBUTES, QUESTIONS, TRIPLES, shared_file, write_csv


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(Path("graph.csv"), TRIPLES)
    write_csv(Path("questions.csv"), QUESTIONS)


def test_inspect_shows_and_draws_the_groups_without_importing_torch():
    write_csv(
        Path("graph.csv"), [{**row, "head_type": row["head_type"].replace("Disease", r"[b]$\bad$")} for row in TRIPLES]
    )
    script = (
        "import sys; from knowfuse.cli import main; assert not main(sys.argv[1:]); assert 'torch' not in sys.modules"
    )
    flags = ["graph.csv", "--selection", "discard", "--min_entities", "25", "--chart", "groups.svg"]
    done = subprocess.run([sys.executable, "-c", script, "inspect", *flags], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all(
        text in done.stdout for text in (r"[b]$\bad$", "discarded", "53.4% of the entities and 50.0% of the triples")
    )
    assert r">[b]$\bad$<" in Path("groups.svg").read_text()


def test_inspect_tells_a_graph_from_a_lexicon_and_a_flag_overrules_it(capsys):
    write_csv(Path("facts.csv"), ATTRIBUTES)
    Path("chain.tsv").write_text("".join(f"e{at}\tfollows\te{at + 1}\n" for at in range(9)))
    given = ["graph.csv", "chain.tsv", "facts.csv", "chain.tsv --method long_answer"]
    assert [json_output(capsys, "inspect", *each.split())["shape"] for each in given] == [
        "graph",
        "graph",
        "attributes",
        "attributes",
    ]


def test_the_papers_table_has_a_recipe_for_each_row():
    assert len(recipes_with("umls_sources")) == 12


@pytest.mark.parametrize("recipe", recipes_with("umls_sources"), ids=lambda path: path.stem)
def test_each_umls_recipe_trains_the_groups_that_inspect_showed(recipe, umls, tiny_bert, capsys):
    flags = [recipe, "--knowledge", umls, "--max_train_samples", "300"]
    shown = json_output(capsys, "inspect", *flags)["grouping"]
    output(capsys, "infuse", *flags, "--model_name_or_path", tiny_bert, "--output_dir", "out", "--max_steps", "1")
    report = json.loads(Path("out/infusion_report.json").read_bytes())
    assert report["grouping"] == shown
    assert [adapter["name"] for adapter in report["adapters"]] == shown["adapters"]


def test_the_umls_excerpt_runs_from_rrf_files_to_a_checkpoint(tiny_bert, capsys):
    flags = ["--knowledge", shared_file("umls/nci_excerpt"), "--model_name_or_path", tiny_bert, "--max_steps", "1"]
    assert "filtered MRR" in output(capsys, "infuse", "--method", "adapter_fusion", *flags, "--output_dir", "out")
    assert len(AutoModel.from_pretrained("out").config.group_names) == 11
    assert Path("out/groups.png").read_bytes().startswith(b"\x89PNG")


def test_predict_and_explain_go_by_what_the_checkpoint_is(graph_run, questions_run, exam_run, capsys):
    infused, tuned, exam = (run.args.output_dir for run in (graph_run, questions_run, exam_run))
    assert "water" in output(
        capsys, "predict", infused, "--head", "today urine disease", "--relation", "treat", "--top_k", "1"
    )
    lines = output(capsys, "predict", tuned, "--input_file", "questions.csv", "--json").splitlines()
    assert [json.loads(line)["prediction"] for line in lines] == [row["label"] for row in QUESTIONS]
    asked = ["--question", "Notice the toe. Treat?", "--options", "mud", "water"]
    assert "The answer is 'water'" in output(capsys, "explain", exam, *asked, "--chart", "weights.svg")
    assert all(text in Path("weights.svg").read_text() for text in (">water<", ">Drug  0."))
    assert "1.000 with all adapters" in output(capsys, "explain", tuned, "--input_file", "questions.csv")


def test_an_exported_adapter_joins_again(graph_run, tiny_bert, capsys):
    output(capsys, "export", graph_run.args.output_dir, "theirs", "--to_adapters")
    output(capsys, "join", tiny_bert, "theirs/adapter_setup/disease", "--output_dir", "ours")
    joined = AutoModel.from_pretrained("ours").bert.adapters_of("disease").state_dict()
    assert all(
        joined[name].equal(weight) for name, weight in graph_run.model.bert.adapters_of("Disease").state_dict().items()
    )


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("{infuse} --selection discard", "leaves no group"),
        ("{infuse} --partition kind", "--partition must be one of"),
        ("{infuse} --save_strategy epoch", "the same command resumes"),
        ("{infuse} --max_entity_length 99", "at most 78"),
        ("inspect graph.csv --chart a.doc", "--chart: a.doc must end in"),
        ("inspect graph.csv --chart a.png --text_column 1", "is for a lexicon"),
        ("predict {infused} --question why", "needs --head and --relation"),
        ("predict {tuned} --word why", "needs --text, --question or --input_file"),
        ("predict {tuned} --question why --options a b", "takes no options"),
        ("explain {infused} --question why", "run `knowfuse finetune`"),
        ("export {infused} out", "--to_adapters"),
        ("join {infused} . --output_dir out", "not a folder that `save_adapter` wrote"),
    ],
)
def test_bad_input_is_one_line_and_nothing_is_written(tiny_bert, graph_run, questions_run, capfd, command, cause):
    infuse = f"infuse --method adapter_fusion --knowledge graph.csv --model_name_or_path {tiny_bert} --output_dir out"
    command = command.format(infuse=infuse, infused=graph_run.args.output_dir, tuned=questions_run.args.output_dir)
    assert cause in refusal(capfd, *command.split())
    assert len(list(Path().iterdir())) == 2

import json
import runpy
import subprocess
import sys

import pytest
from transformers import AutoModelForMaskedLM, AutoTokenizer

from tests.commands.running import EXAMPLES, json_output, output, recipes_with, refusal
from tests.samples import CORPUS, QUESTIONS, STRUCTURES, write_csv

QUICK = ["--max_steps", 2, "--max_seq_length", 32, "--bf16", "false", "--disable_tqdm", "true"]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "corpus.txt").write_text("\n".join(CORPUS), encoding="gb18030")
    (tmp_path / "table.txt").write_text("".join(f"{key}\t{value}\n" for key, value in STRUCTURES.items()), "utf-8")
    return tmp_path / "table.txt", tmp_path / "corpus.txt"


def test_a_corpus_is_all_that_it_takes(capsys, files, tiny_bert, tmp_path):
    job = ["--method", "structure", "--model_name_or_path", tiny_bert, "--corpus", files[1]]
    printed = output(capsys, "infuse", *job, "--output_dir", tmp_path / "out", *QUICK)
    assert "Read 97,680 rows of babelstone" in printed and "Added 6 characters" in printed
    about = json_output(capsys, "predict", tmp_path / "out", "--character", "猫", "--top_k", 2)
    assert (about["parts"][:2], about["embedding"], len(about["nearest"])) == (["⿰", "犭"], "composed", 2)


@pytest.mark.parametrize("recipe", recipes_with("method: structure"), ids=lambda recipe: recipe.stem)
def test_the_recipes_run(capsys, recipe, files, tiny_bert, tmp_path):
    job = ["--model_name_or_path", tiny_bert, "--knowledge", files[0], "--corpus", files[1]]
    output(capsys, "infuse", recipe, *job, "--output_dir", tmp_path / "out", *QUICK, "--warmup_steps", 0)
    assert json.loads((tmp_path / "out" / "infusion_report.json").read_bytes())["training"]["steps"] == 2


def test_inspect_tells_a_table_from_a_glossary_of_characters_and_needs_no_torch(capsys, files, tmp_path):
    assert json_output(capsys, "inspect", files[0])["shape"] == "structures"
    glossary = write_csv(tmp_path / "a.csv", [{"词": "水", "释义": "无色的液体"}, {"词": "果", "释义": "植物 的 果实"}])
    assert json_output(capsys, "inspect", glossary)["shape"] == "attributes"
    code = "import sys; from knowfuse.cli import main; main(sys.argv[1:]); assert 'torch' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", code, "inspect", files[0], "--corpus", files[1]], capture_output=True)
    assert done.returncode == 0 and "Not in it: 广 州" in done.stdout.decode()


def test_a_corpus_without_chinese_is_refused_and_nothing_is_written(capfd, files, tiny_bert, tmp_path):
    files[1].write_text("No Chinese here.\n")
    job = ["--method", "structure", "--model_name_or_path", tiny_bert, "--knowledge", files[0], "--corpus", files[1]]
    assert "corpus.txt: the corpus has no Chinese in it" in refusal(
        capfd, "infuse", *job, "--output_dir", tmp_path / "o"
    )
    assert not (tmp_path / "o").exists()


def test_a_second_corpus_flag_does_not_silently_replace_the_first(capfd, files):
    assert "--corpus is given twice" in refusal(capfd, "inspect", "--corpus", files[1], f"--corpus={files[1]}")


def test_predict_fills_masks(capfd, structure_run):
    folder = structure_run.args.output_dir
    masks = json_output(capfd, "predict", folder, "--text", "苹果是水果，是果的[MASK]思[MASK]", "--top_k", 3)["masks"]
    assert [len(ranked) for ranked in masks] == [3, 3] and masks[0][0]["score"] >= masks[0][1]["score"]
    assert "put a [MASK]" in refusal(capfd, "predict", folder, "--text", "苹果")
    assert "not one character of the model's table" in refusal(capfd, "predict", folder, "--character", "苹果")
    assert "needs --character" in refusal(capfd, "predict", folder, "--word", "苹果")


def test_export_keeps_added_characters_and_says_what_it_leaves(capsys, structure_run, tmp_path):
    assert "reads other unknown ones as [UNK]" in output(capsys, "export", structure_run.args.output_dir, tmp_path)
    assert type(AutoModelForMaskedLM.from_pretrained(tmp_path)).__name__ == "BertForMaskedLM"
    assert AutoTokenizer.from_pretrained(tmp_path).tokenize("穗靐") == ["穗", "[UNK]"]


def test_export_keeps_added_characters_that_berts_own_rules_do_not_know(capsys, make_structure_trainer, tmp_path):
    trainer = make_structure_trainer([*CORPUS, "𰻝"], probe_fraction=0)
    trainer.infuse()
    output(capsys, "export", trainer.args.output_dir, tmp_path)
    assert AutoTokenizer.from_pretrained(tmp_path).encode("a𰻝𰻝是") == trainer.processing_class.encode("a𰻝𰻝是")


def test_a_fine_tuned_model_tells_composed_characters_apart(capsys, make_finetuner, structure_run):
    trainer = make_finetuner(QUESTIONS[:40], model=structure_run.args.output_dir, max_steps=2)
    trainer.finetune()
    first, second = (json_output(capsys, "predict", trainer.args.output_dir, "--question", each) for each in "呆靐")
    assert first["scores"] != second["scores"]


def test_the_benchmark_runs(capsys, monkeypatch, files, tiny_bert, tmp_path):
    job = ["--model_name_or_path", tiny_bert, "--knowledge", files[0], "--corpus", files[1], "--probe_fraction", 0.4]
    monkeypatch.setattr(sys, "argv", list(map(str, ["", *job, "--output_dir", tmp_path / "out", *QUICK])))
    runpy.run_path(str(EXAMPLES.parent / "benchmarks" / "structure_arms.py"))
    assert "| unknown | " in capsys.readouterr().out


def test_the_benchmark_of_composed_characters_runs(capsys, monkeypatch, make_structure_trainer, files):
    trainers = (make_structure_trainer(seed=seed, train_fraction=0.999) for seed in range(50))
    trainer = next(each for each in trainers if each.characters.held_out)
    trainer.infuse()
    monkeypatch.setattr(sys, "argv", ["", trainer.args.output_dir, str(files[1])])
    runpy.run_path(str(EXAMPLES.parent / "benchmarks" / "composed_characters.py"))
    assert "0 of 8 composed characters repeat another's parts" in capsys.readouterr().out

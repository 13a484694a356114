import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from knowfuse import InputError, publish
from knowfuse.cli import main
from knowfuse.hub.options import PublishOptions
from knowfuse.hub.publishing import staged
from knowfuse.vectors import Constraints, Vectors, refine
from tests.commands.running import json_output, output, refusal
from tests.hub.cards import snippet_of
from tests.samples import write_csv
from tests.vectors.samples import ANTONYMS, ENTITIES, SENTENCES, SYNONYMS, TRIPLES, as_glove

pytestmark = pytest.mark.any_version
REFINE = "vectors refine --vectors glove.txt --synonyms synonyms.txt --antonyms antonyms.txt"
GRAPH = "--knowledge triples.csv nodes.csv"


@pytest.fixture(autouse=True)
def files(words, in_a_new_folder):
    Path("glove.txt").write_text(as_glove(words))
    for name, rows in {"synonyms": SYNONYMS, "antonyms": ANTONYMS}.items():
        Path(f"{name}.txt").write_text("\n".join(map(" ".join, rows)))
    Path("rated.txt").write_text("".join(f"bird{at} bird0 {at % 4}\n" for at in range(1, 20)) + "dodo bird0 1\n")
    Path("notes.txt").write_text("\n".join(SENTENCES))
    write_csv(Path("triples.csv"), TRIPLES)
    write_csv(Path("nodes.csv"), ENTITIES)


def test_refine_prints_coverage_and_scores_which_score_repeats(capsys):
    printed = " ".join(output(capsys, *REFINE.split(), "--similarity", "rated.txt", "--output", "out.txt").split())
    assert "synonyms 300 300 15" in printed
    assert "rated.txt Spearman 19 of 20" in printed
    (scored,) = json_output(capsys, "vectors", "score", "--vectors", "out.txt", "--similarity", "rated.txt")["scores"]
    assert scored["after"] == json.loads(Path("out.txt.report.json").read_bytes())["scores"][0]["after"]


def test_what_is_not_used_is_pointed_out(capsys):
    Path("synonyms.txt").write_text("bird0 bird4\n" + "".join(f"dodo moa{at}\n" for at in range(30)))
    printed = output(capsys, *REFINE.split(), "--method", "retrofitting", "--output", "out.txt")
    assert all(each in printed for each in ("does not use the antonyms", "Only 1 of 31", "bird0 / bird4", "(glove)"))
    assert main(["vectors", "nearest", "--vectors", "out.txt", "--text", "a swollen bird"]) == 0
    assert capsys.readouterr().err == "Passed over, for want of a vector: swollen\n"


def test_from_a_corpus_and_a_graph_to_linking_and_encoding(capsys):
    def run(line):
        return output(capsys, "vectors", *line.split())

    def nearest(file, text):
        return json_output(capsys, "vectors", "nearest", "--vectors", file, "--text", text, "--entities")[0]["key"]

    Path("recipe.yaml").write_text("corpus: notes.txt\nmin_count: 1\nsize: 8\nknowledge: [triples.csv, nodes.csv]\n")
    assert "control" in run("train recipe.yaml --output words.bin")
    assert "hits@10" in run(f"embed {GRAPH} --size 12 --epochs 15 --output graph.safetensors")
    both = f"--vectors glove.txt --entity_vectors graph.safetensors {GRAPH}"
    assert "131 entities, 2 relations of 16 dimensions to joint" in run(f"align {both} --output joint")
    assert nearest("joint", "Fishish0 fishish1").startswith("ENTITY/fish")
    run(f"encode {both} --hidden_size 16 --epochs 40 --output placed.vec")
    assert nearest("placed.vec", "a treeish0 and treeish1 one").startswith("ENTITY/tree")


def test_inspect_reads_vectors_and_constraints_and_no_heavy_library_is_imported(capsys):
    assert json_output(capsys, "inspect", "glove.txt")["words"] == 157
    assert "300 synonyms" in output(capsys, "inspect", "--vectors", "glove.txt", "--synonyms", "synonyms.txt")
    code = "import sys; from knowfuse.cli import main; main(sys.argv[1:]); "
    code += "print({'torch', 'gensim', 'pykeen'} & {*sys.modules})"
    for line in ("inspect glove.txt", "vectors convert --vectors glove.txt --output a.safetensors"):
        assert subprocess.check_output([sys.executable, "-c", code, *line.split()], text=True).endswith("set()\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{REFINE} --output glove.txt", "glove.txt: exists already"),
        (f"{REFINE} --output out.csv", "give --output_format"),
        (f"{REFINE} --output out.txt --synonyms b.txt", "--synonyms is given twice"),
        (f"{REFINE} --output glove.txt/a.txt", "cannot write a file here"),
        ("vectors refine --vectors glove.txt --output out.txt", "give --knowledge or --synonyms or --antonyms"),
        ("vectors convert --vectors lost.txt --output out.txt", "lost.txt: no such file"),
        ("vectors nearest --vectors glove.txt --word dodo", "has no vector for 'dodo'"),
        ("vectors train --corpus notes.txt --objectives contrast --output out.txt", "there is no --synonyms"),
        ("publish glove.txt user/name", "`knowfuse vectors convert` makes one"),
    ],
)
def test_bad_input_is_one_line_and_nothing_is_written(capfd, line, cause):
    before = {file: file.read_bytes() for file in Path().iterdir()}
    assert cause in refusal(capfd, *line.split())
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_without_the_extra_the_message_names_it(capfd):
    with mock.patch("knowfuse.extras.find_spec", lambda name: None):
        assert "pip install '.[vectors]'" in refusal(capfd, *REFINE.split(), "--output", "out.txt")


def loaded_by(snippet):
    exec(snippet, names := {})
    return names["model"].encode("bird0")


def test_a_static_model_is_published_and_loads_from_the_hub(capsys, user, hub):
    Path("synonyms.txt").rename(odd := "<b>[x](y).txt")
    output(capsys, *REFINE.replace("synonyms.txt", odd).split(), "--output", "static")
    (folder := Path("static").absolute()).joinpath("notes.txt").write_text("private")
    with (folder / "README.md").open("a") as card:
        card.write("\nMy own words.\n")
    done = user.knowfuse("publish", folder, "user/static", "--license", "mit").ok()
    assert "tokenizer.json holds, as text, every word" in done.err
    files = hub.model("user/static").files
    card = files["README.md"].decode()
    assert {*files} - {".gitattributes"} == {file.name for file in folder.iterdir()} - {"notes.txt"}
    assert all(each in card for each in ("license: mit", "My own words.", r"\<b\>\[x\](y).txt", "held-out synonyms"))
    np.testing.assert_allclose(user.call(loaded_by, snippet_of(card)), Vectors.load(folder)["bird0"])
    assert "bird4" in user.knowfuse("vectors", "nearest", "--vectors", "user/static", "--word", "bird0").ok().out


def test_the_names_of_a_corpuss_files_are_not_published(capsys):
    Path("notes.txt").rename("patient 17.txt")
    output(capsys, "vectors", "train", "--corpus", "patient 17.txt", "--epochs", 1, "--output", "static")
    with staged("static", "user/name", PublishOptions(), dry_run=True) as upload:
        assert not any(b"patient 17" in file.read_bytes() for file in upload.copy.iterdir())
        assert "a corpus of 240 documents" in (upload.copy / "README.md").read_text()


def test_a_static_model_that_does_not_load_alone_is_not_published(words):
    words.save("static")
    Path("static/modules.json").write_text('[{"idx": 0, "name": "0", "path": "", "type": "knowfuse.Lexicon"}]')
    with pytest.raises(InputError, match="does not load without knowfuse"):
        publish("static", "user/name", dry_run=True)


def test_ids_of_umls_are_not_published(words, umls):
    refined = refine(
        Vectors.load(
            {"gout 1": [1, 0], "gout 2": [0, 1]} | {word: [1, 1] for word in Constraints.load(umls).words[:9]}
        ),
        umls,
        method="retrofitting",
    )
    assert refined.report["history"][0]["has_umls"]
    replace(refined, report={"history": [{**refined.report["history"][0], "family": "embed"}]}).save("static")
    with pytest.raises(InputError, match="UMLS, which may not be redistributed"):
        publish("static", "user/name", dry_run=True)

import json
import re
import shutil
from pathlib import Path

import pytest
from huggingface_hub import ModelCard

import knowfuse
from knowfuse.hub.card import write_card
from knowfuse.hub.compared import read_comparison
from knowfuse.hub.saved import Saved
from tests.hub.cards import results_of, shown_texts, snippet_of, tokens_of
from tests.samples import ATTRIBUTES, write_csv
from tests.tasks.rows import REVIEWS, ROWS

AWKWARD = [
    'it\'s "quoted": yes # no',
    "a\n---\nlicense: mit\n---\nb",
    "{{ 7 * 7 }} {% raw %} {# x #}",
    "<img src=x onerror=alert(1)> <!-- knowfuse:usage --> &amp;",
    "**a** | [b](c) `d` $e$ _f_ ``` \\1",
]


def card_in(folder):
    return Path(folder, "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("run", ["senses_run", "attributes_run", "graph_run", "structure_run", "objectives_run"])
def test_an_infusions_card_has_its_method_backbone_probe_settings_limits_and_citation(request, run):
    trainer = request.getfixturevalue(run)
    card, probe = card_in(trainer.args.output_dir), trainer.report["probe"]
    shown, data = shown_texts(card), ModelCard(card).data
    assert list(results_of(card).values()) == [round(probe["after"], 4)]
    assert ("before the held-out knowledge" in next(iter(results_of(card)))) == (probe["model"] == "before_held_out")
    at = shown.index("95% interval") + 2
    assert shown[at : at + 4] == [
        f"{probe['n']:,}",
        *(f"{100 * probe[key]:.1f}" for key in ("baseline", "before", "after")),
    ]
    assert float(shown[at + 4]) == pytest.approx(100 * probe["gain"]["value"], abs=0.051)
    assert shown[1].startswith("This is tiny-bert, with knowledge put in by")
    assert shown[shown.index("seed") + 1] == "42"
    assert {"not stated", "Limits", "Citation"} <= set(shown)
    assert (data.tags, data.base_model) == (["knowfuse", trainer.method.replace("_", "-")], None)


@pytest.mark.parametrize("kind", ROWS)
def test_a_tuned_models_card_has_its_scores_its_knowledge_and_a_snippet_that_runs(make_finetuner, kind, monkeypatch):
    trainer = make_finetuner(ROWS[kind], max_steps=1)
    results, names = trainer.finetune(), {}
    card = card_in(trainer.args.output_dir)
    scores = [results[f"eval_{name}"] for name in results["scores"]]
    assert list(results_of(card).values()) == [round(score, 4) for score in scores]
    assert "graph adapters and fusion" in shown_texts(card)
    assert ("as text, the standard terms" in card) == (results["task"] == "normalization")
    monkeypatch.chdir(trainer.args.output_dir)
    exec(snippet_of(card), names)
    assert (type(names["model"]).__name__, len(names["outputs"])) == (type(trainer.model).__name__, 1)


def test_exported_and_joined_models_say_what_they_hold(attributes_run, graph_run, tmp_path):
    knowfuse.export(attributes_run.args.output_dir, tmp_path / "plain")
    assert "long-answer prompts" in shown_texts(card := card_in(tmp_path / "plain"))
    assert "trust_remote_code" not in card
    assert "as text" not in card
    knowfuse.join_adapters(
        tmp_path / "plain", [min(Path(graph_run.args.output_dir).glob("adapters/*"))], tmp_path / "both"
    )
    assert "# tiny-bert with long-answer prompts and graph adapters and fusion" in card_in(tmp_path / "both")


@pytest.mark.parametrize("name", AWKWARD, ids=["quotes", "rule", "template", "html", "markdown"])
def test_users_names_stay_text(make_trainer, make_finetuner, tiny_bert, tmp_path, name):
    (backbone := tmp_path / f"{name} bert").symlink_to(shutil.copytree(tiny_bert, tmp_path / name))
    knowledge, task = write_csv(tmp_path / f"{name}.csv", ATTRIBUTES), write_csv(tmp_path / f"{name}.txt", REVIEWS)
    folder, plain = tmp_path / "out" / name, " ".join(name.split())
    make_trainer(knowledge, backbone, output_dir=str(folder), knowledge_license=name).infuse()
    (tuned := make_finetuner(task, model=folder, max_steps=1)).finetune()
    write_card(folder)
    for card in (card_in(folder), card_in(tuned.args.output_dir)):
        blocks = tokens_of(ModelCard(card).text)
        assert {f"{plain}.csv", plain} <= set(shown_texts(card))
        assert {part.type for block in blocks for part in block.children or ()} <= {"text", "code_inline"}
        assert [
            bool(re.fullmatch(r"<!-- /?knowfuse:[\w ()]+ -->\n", each.content))
            for each in blocks
            if each.type == "html_block"
        ] == [True] * 6
        assert ModelCard(card).data.license is None
    assert ModelCard(card_in(folder)).data.model_name == f"{plain} with long-answer prompts"
    assert ModelCard(card_in(tuned.args.output_dir)).data.eval_results[0].dataset_name == f"{plain}.txt"


def test_what_the_user_wrote_on_the_card_is_published(user, hub, attributes_run, tmp_path):
    folder = Path(shutil.copytree(attributes_run.args.output_dir, tmp_path / "out"))
    edited = (
        card_in(folder)
        .replace("tags:", "license: mit\nwidget: [{text: a}]\ntags:")
        .replace("## Limits", "Mine.\n\n## Limits")
        .replace("# tiny-bert with long-answer prompts", "# edited")
    )
    (folder / "README.md").write_text(
        re.sub("## Settings.*?Mine", "Mine", edited, flags=re.DOTALL), "utf-8-sig", newline="\r\n"
    )
    user.knowfuse("publish", folder, "user/edited").ok()
    card = ModelCard(text := hub.model("user/edited").files["README.md"].decode())
    assert (card.data.license, card.data.widget, card.data.model_name) == ("mit", [{"text": "a"}], "edited")
    assert {"edited", "Mine.", "Settings"} & set(shown_texts(text)) == {"edited", "Mine."}
    assert '"user/edited"' in snippet_of(text)


@pytest.fixture(scope="module")
def compared(tiny_bert, senses_run, tmp_path_factory):
    folder, checkpoints = tmp_path_factory.mktemp("compared"), [senses_run.args.output_dir]
    config = knowfuse.ComparisonConfig(str(folder), "long_answer", ["shuffled"], checkpoints, [1, 2], infuse_once=True)
    settings = {"model_name_or_path": tiny_bert, "knowledge": ATTRIBUTES, "train_file": REVIEWS, "disable_tqdm": True}
    knowfuse.Comparison(config, settings | {"infuse": {"max_steps": 1}, "finetune": {"max_steps": 2}}).run()
    return folder


def test_a_comparison_puts_its_result_on_its_models_cards(compared):
    (setup,) = json.loads((compared / "comparison.json").read_bytes())["setups"]
    for arm in setup["arms"][1:3]:
        card = card_in(compared / arm["runs"][0]["infusion"]["folder"])
        assert f"{setup['verdict'].capitalize()}. {setup['explanation']}" in shown_texts(card)
        assert ("a control for long-answer prompts: 100% of" in card) == (arm["name"] == "shuffled")
        assert f"belongs to the arm '{arm['name']}'" in card
        assert results_of(card)["macro F1 after fine-tuning, mean of 2 seeds"] == round(arm["test"]["mean"], 4)


def test_publishing_attaches_only_a_comparison_that_is_about_the_model(user, hub, compared, request):
    def publish(run):
        folder = request.getfixturevalue(run).args.output_dir
        return user.knowfuse("publish", folder, "user/compared", "--comparison", compared)

    # Each arm was infused once, so its score is not that of another infusion.
    for run, relation, figures in [
        ("attributes_run", "says nothing about this one", 1),
        ("senses_run", "belongs to", 2),
    ]:
        publish(run).ok()
        card = hub.model("user/compared").files["README.md"].decode()
        assert (relation in card, "No comparison" in card, len(results_of(card))) == (True, False, figures)
    assert "is about neither" in publish("graph_run").error


@pytest.mark.parametrize(("old", "new"), [("helped", "Better checkpoint"), ("hurt", "Worse checkpoint")])
def test_a_verdict_of_format_1_after_one_infusion_is_about_the_checkpoint(compared, tmp_path, old, new):
    folder = Path(shutil.copytree(compared, tmp_path / "compared"))
    stored = json.loads((Path(__file__).parents[1] / "stored/format-1/comparison.json").read_bytes())
    model = next(folder.glob("infusions/infused-*"))
    (setup,) = stored["setups"]
    setup["arms"][1]["runs"][0]["infusion"]["folder"] = model.relative_to(folder).as_posix()
    setup |= {"verdict": old, "explanation": "It may be the knowledge's doing."}

    def card(infuse_once):
        (folder / "comparison.json").write_text(json.dumps(stored | {"infuse_once": infuse_once}))
        write_card(model, read_comparison(folder, Saved(model)))
        return "\n".join(shown_texts(card_in(model)))

    assert f"{old.capitalize()}. It may be the knowledge's doing." in card(infuse_once=False)
    once = card(infuse_once=True)
    assert f"{new}. The checkpoint of the arm 'infused' differs from the backbone by +0.0 points" in once
    assert old.capitalize() not in once and "knowledge's doing" not in once


def test_a_control_says_so_and_cannot_take_the_infused_arms_score(make_trainer, compared):
    (control := make_trainer(ATTRIBUTES, objective="mlm")).infuse()
    card = card_in(control.args.output_dir)
    assert ("plain MLM took the place" in card, "learned a lexicon" in card) == (True, False)
    with pytest.raises(knowfuse.InputError, match="is about neither"):
        knowfuse.publish(control.args.output_dir, "user/name", dry_run=True, comparison=compared)


def test_a_classifiers_card_has_its_inputs_its_labels_and_the_majoritys_score(questions_run):
    shown, results = shown_texts(card_in(questions_run.args.output_dir)), questions_run.results
    assert any(each.startswith("It reads 'question' and 'context'. Its labels: no, yes.") for each in shown)
    at = shown.index("macro F1") + 1
    assert shown[at : at + 3] == [f"{100 * results[key]:.1f}" for key in ("eval_f1", "test_f1", "test_majority_f1")]


def test_the_cards_of_the_recipes_parse_and_name_no_repository():
    cards = [card.read_text(encoding="utf-8") for card in Path(__file__).parents[2].glob("model_cards/*.md")]
    assert {ModelCard(card).data.tags[1] for card in cards} == {"long-answer", "adapter-fusion", "structure"}
    assert all(results_of(card) and 'name, revision = ".", None' in snippet_of(card) for card in cards)

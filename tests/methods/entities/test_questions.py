"""A fact memory gives the right answer, or none."""

import json
import shutil
from pathlib import Path

import pytest

from knowfuse import InputError, edit
from knowfuse.methods.entities.prediction import FactAnswerer
from knowfuse.modeling.entity_questions import is_asked, wordings_of
from tests.methods.entities.samples import rows_of

TRIPLES = Path(__file__).parents[2] / "cases" / "facts" / "triples.csv"
TEMPLATES = ["treats=What does {head} treat? {tail}", "causes={tail} is caused by {head}."]


@pytest.fixture(scope="module")
def folder(make_entities_trainer):
    # The tiny BERT is random, so it must train too before it can tell relations apart.
    settings = {"max_steps": 150, "learning_rate": 3e-3, "backbone_learning_rate": 3e-3, "probe_fraction": 0}
    trainer = make_entities_trainer("fact_memory", TRIPLES, templates=TEMPLATES, **settings)
    trainer.infuse()
    return Path(trainer.args.output_dir)


@pytest.fixture(scope="module")
def answerer(folder):
    return FactAnswerer(folder)


def names(answerer, text):
    return [each["name"] for each in answerer.model.answer(answerer.tokenizer, text)]


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("aspirin treats [MASK].", "headache"),
        ("Aspirin  Causes [MASK]", "bleeding"),
        ("aspirin is a [MASK]?", "salicylate"),
        ("patient 17 takes [MASK].", "warfarin"),
        ("So, aspirin treats [MASK]. Or so.", "headache"),
        ("Unlike aspirin, ibuprofen treats [MASK].", "fever"),
        ("What does aspirin treat?", "headache"),
        ("[MASK] is caused by warfarin.", "bleeding"),
    ],
)
def test_a_question_in_known_words_gets_its_answer_alone(answerer, text, right):
    assert names(answerer, text) == [right]


@pytest.mark.parametrize(
    "text",
    [
        "aspirin never causes [MASK].",
        "aspirin does not treat [MASK].",
        "It is false that aspirin causes [MASK].",
        "Myth: aspirin causes [MASK].",
        "aspirin causes [MASK], never.",
        "no aspirin causes [MASK].",
        "aspirin causes [MASK] in no one.",
        "[MASK] treats aspirin.",
        "aspirin is a treatment for [MASK].",
        "aspirin and ibuprofen treats [MASK].",
        "aspirin is fine, but paracetamol treats [MASK].",
        "warfarin treats [MASK], as aspirin does.",
        "aspirin treats headache.",
        "aspirin treats",
        "Is aspirin safe?",
    ],
)
def test_any_other_text_gets_none_though_the_memory_reads_facts_for_it(answerer, text):
    assert names(answerer, text) == []
    assert answerer.model.knowledge_used(answerer.tokenizer, text)


def test_it_says_how_to_ask(answerer):
    offered = answerer.why_none("aspirin never causes [MASK].").partition("--templates: ")[2].split(" | ")
    assert sorted(names(answerer, each) for each in offered) == [["bleeding"], ["headache"], ["salicylate"]]
    with pytest.raises(InputError, match=r"has no \[MASK\]"):
        answerer.answer("aspirin treats headache.")
    with pytest.raises(InputError, match="no entity 'buffered, aspirin'"):
        answerer.question("buffered, aspirin", "treats")


def test_templates_outlast_an_edit_and_come_from_the_report_of_format_1(folder, tmp_path):
    old = Path(shutil.copytree(folder, tmp_path / "old"))
    config = json.loads((old / "config.json").read_bytes()) | {"knowfuse_format_version": 1}
    del config["templates"]
    (old / "config.json").write_text(json.dumps(config))
    assert names(FactAnswerer(old), "What does aspirin treat?") == ["headache"]
    edit(old, tmp_path / "edited", change=rows_of([("aspirin", "treats", "fever")]))
    assert names(FactAnswerer(tmp_path / "edited"), "What does aspirin treat?") == ["fever"]


@pytest.mark.parametrize(
    ("relation", "before", "after", "expected"),
    [
        ("Compound causes Side Effect", "", " causes [MASK].", True),
        ("Compound causes Side Effect", "", " Compound causes Side Effect [MASK].", True),
        ("Compound causes Side Effect", "", " causes Side [MASK].", False),
        ("治疗", "据说，", "治疗[MASK]。", True),
        ("治疗", "", "不治疗[MASK]。", False),
        ("治疗", "并非", "治疗[MASK]。", False),
        ("treats", 'It is false that "', ' treats [MASK]".', False),
    ],
)
def test_wordings_without_types_and_without_spaces(relation, before, after, expected):
    wordings = wordings_of(relation, ["Compound", "Side Effect"], {})
    assert is_asked(before, after, "[MASK]", wordings) == expected

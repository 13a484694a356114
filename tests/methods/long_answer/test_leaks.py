"""Neither the prompt nor the split may give an answer away."""

from random import Random

import pytest

from knowfuse import Attribute, Lexicon, LongAnswerConfig, Sense
from knowfuse.methods.long_answer.split import split_lexicon
from tests.samples import ATTRIBUTES, GLOSSARY, SENSES, shared_file

ANSWERS = ["discrete", "continuous", "similarity"]


def everything_but_the_label(trainer, record):
    prompt, labels = trainer.train_dataset.questions.ask(record, Random(0))
    inputs = trainer.processing_class.prompt_builder.pad([prompt])
    candidates = [ids.tolist() for ids in inputs.pop("candidate_ids")]
    return (candidates, {name: tensor.tolist() for name, tensor in inputs.items()}), labels


@pytest.mark.parametrize("answer", ANSWERS)
def test_the_input_is_the_same_whichever_sense_is_right(make_trainer, answer):
    trainer = make_trainer(SENSES, answer=answer, max_answer_length=20)
    (short, short_label), (long, long_label) = (
        everything_but_the_label(trainer, Sense("bat", sense, "today the bat"))
        for sense in ("a flying animal", "a club for hitting a ball in a game")
    )
    assert short == long
    assert short_label != long_label


@pytest.mark.parametrize("answer", [*ANSWERS, "embedding"])
@pytest.mark.parametrize("spell", [str, str.upper, lambda name: name.replace(" ", "-"), "{}s".format])
def test_the_input_is_the_same_whichever_entity_the_text_names(make_trainer, answer, spell):
    trainer = make_trainer(ATTRIBUTES, answer=answer)
    (short, short_labels), (long, long_labels) = (
        everything_but_the_label(trainer, Attribute(name, "symptom", f"{spell(name)} hurts, and {name} lasts"))
        for name in ("flu", "chronic kidney disease")
    )
    assert short == long
    assert short_labels != long_labels


def test_a_word_with_one_sense_gets_a_slot_sized_from_all_its_candidates(make_trainer):
    rows = [{"word": f"w{size}", "sense": "bank " * size, "sentence": f"the w{size}"} for size in range(1, 6)]
    trainer = make_trainer(rows, probe_fraction=0, mlm_ratio=0)
    assert {len(example.prompt.slot_positions["sense"]) for example in trainer.train_dataset} == {6}


def test_a_held_out_term_reaches_no_example_before_the_probe(make_trainer):
    trainer = make_trainer(GLOSSARY, mlm_ratio=0)
    (held_out,) = trainer.split.probe
    assert not any(held_out.entity in example.prompt.candidates["entity"].names for example in trainer.train_dataset)
    assert held_out.entity in trainer.held_out_probe.prompts[0].candidates["entity"].names


def test_a_text_that_several_entities_share_is_trained_and_never_asked(tmp_path):
    shared = [{"term": name, "definition": f"{name} Brings a fever"} for name in ("flu", "cold", "malaria", "typhus")]
    split = split_lexicon(Lexicon.load(shared + GLOSSARY), LongAnswerConfig(str(tmp_path), probe_fraction=0.5))
    assert len(split.probe) == 3
    assert not any("fever" in record.text for record in split.probe + split.trained_probe)
    assert sum("fever" in record.text for record in split.train) == 4


def test_on_the_public_senses_no_phrase_is_on_both_sides_and_no_question_is_free(tmp_path):
    lexicon = Lexicon.load(shared_file("wsp/val.txt"), shared_file("wsp/test.txt"))
    split = split_lexicon(lexicon, LongAnswerConfig(str(tmp_path)))
    assert len(split.probe) >= 1000
    assert not {record.phrase for record in split.probe} & {record.phrase for record in split.kept}
    senses = {record[:2] for record in lexicon.records}
    words = [word for word, _ in senses]
    assert all(words.count(word) > 1 for word in {record.word for record in split.probe})


def test_shuffled_answers_leave_the_probe_at_chance(make_trainer):
    """If anything but the text told the answer, training would find it."""
    random = Random(0)
    senses = ["a flying animal", "a club for hitting a ball in a game"]
    rows = [{"word": "bat", "sense": random.choice(senses), "sentence": f"the bat {number}"} for number in range(600)]
    probe = make_trainer(rows, max_steps=60, learning_rate=3e-3, probe_fraction=0.5).infuse()["probe"]
    assert probe["after"] == pytest.approx(0.5, abs=0.1)

from pathlib import Path

import pytest

from knowfuse import TaskPredictor
from knowfuse.tasks.inputs import Encoder, length_of
from knowfuse.tasks.items import Item
from knowfuse.training.loading import load_tokenizer
from tests.hub.cards import shown_texts
from tests.tasks.rows import ROWS

START = "the water and the cave. " * 20
LONG_COLUMNS = {
    "classification": "text",
    "similarity": "sentence1",
    "multiple_choice": "question",
    "normalization": "text",
}


@pytest.mark.parametrize("kind", LONG_COLUMNS)
def test_the_end_of_a_long_text_bears_on_its_prediction(make_finetuner, tiny_bert, kind):
    # Around 100, a float is too coarse for what an untrained model makes of one word.
    trained = [row | {"score": row["score"] - 102} for row in ROWS[kind]] if kind == "similarity" else ROWS[kind]
    trainer = make_finetuner(trained, model=tiny_bert, max_steps=1, max_length=24)
    trainer.finetune()
    rows = [ROWS[kind][0] | {LONG_COLUMNS[kind]: f"{START}{end}.\nTreat?"} for end in ("mud", "mud", "fever")]
    predictor = TaskPredictor(trainer.args.output_dir)
    first, again, other = (
        (each.get("scores"), each["prediction"]) for row in rows for each in predictor.predict([row])
    )
    assert first == again != other


@pytest.mark.parametrize("text", [START, "称的意思" * 30, "x" * 90])
def test_the_parts_fit_and_hold_the_whole_text(tiny_bert, text):
    encoder = Encoder(load_tokenizer(str(tiny_bert)), 16, 4)
    singles = encoder.parts(Item("", text), is_question=False)
    asked = encoder.parts(Item("", "treat?", text), is_question=True)
    pairs = encoder.parts(Item("", text, text), is_question=False)
    assert "".join(part.text for part in singles) == "".join(part.pair for part in asked) == text
    assert {part.text for part in asked} == {"treat?"}
    assert all(part.text == part.pair for part in pairs)
    uncut = Encoder(encoder.tokenizer, 1000, 4)
    assert max(length_of(uncut.pair(part.text, part.pair)) for part in singles + asked + pairs) <= 16


@pytest.mark.parametrize("start", ["", START])
def test_the_card_says_how_long_texts_were_scored_if_there_were_any(make_finetuner, tiny_bert, start):
    rows = ROWS["classification"]
    test = [rows[0] | {"text": start + "a toe"}, rows[-1] | {"text": "a cave"}]
    trainer = make_finetuner(rows, None, test, model=tiny_bert, max_steps=1, max_length=24)
    trainer.finetune()
    said = "1 of them reach the length limit, and were scored on the mean of their parts' logits"
    card = Path(trainer.args.output_dir, "README.md").read_text("utf-8")
    assert (said in " ".join(shown_texts(card))) == ("length limit" in card) == bool(start)

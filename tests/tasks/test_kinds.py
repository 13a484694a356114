import json
from pathlib import Path

import numpy as np
import pytest
import transformers

from knowfuse import InputError, TaskData, TaskPredictor
from knowfuse.tasks.inputs import Encoder
from knowfuse.tasks.items import Item
from knowfuse.tasks.kinds import TASKS
from knowfuse.training.loading import load_tokenizer
from tests.samples import shared_file
from tests.tasks.rows import MENTIONS, PASSAGES, ROWS, SENTENCES


def test_every_kind_has_rows_here():
    assert ROWS.keys() == TASKS.keys()


@pytest.mark.parametrize("kind", ROWS)
def test_each_kind_learns_and_its_saved_model_predicts_what_was_scored(make_finetuner, tiny_bert, kind):
    rows, tested = [row for at, row in enumerate(ROWS[kind]) if at % 7], ROWS[kind][::7]
    settings = {"learning_rate": 3e-3, "num_train_epochs": 30, "patience": 30, "per_device_train_batch_size": 8}
    settings["metric_for_best_model"] = "accuracy" if kind == "similarity" else None
    trainer = make_finetuner(rows, None, tested, model=tiny_bert, max_length=24, doc_stride=4, **settings)
    results, folder = trainer.finetune(), Path(trainer.args.output_dir)
    assert results["task"] == kind
    # Ties among the true scores keep Spearman's below 1.
    assert results[f"test_{results['scores'][0]}"] > (0.9 if kind == "similarity" else 0.99)
    written = [json.loads(line)["prediction"] for line in (folder / "test_predictions.jsonl").read_bytes().splitlines()]
    predicted = [each["prediction"] for each in TaskPredictor(folder).predict(tested)]
    assert predicted == (pytest.approx(written, abs=1e-3) if kind == "similarity" else written)
    if kind == "similarity":
        assert predicted == pytest.approx([row["score"] for row in tested], abs=0.5)


@pytest.mark.parametrize("infusion", ["senses_run", "graph_run", "structure_run"])
@pytest.mark.parametrize("kind", ROWS)
def test_each_kind_trains_on_each_methods_checkpoint(request, make_finetuner, infusion, kind):
    model = request.getfixturevalue(infusion).args.output_dir
    trainer = make_finetuner(ROWS[kind][:24], model=model, max_steps=1, gradient_accumulation_steps=2)
    assert 0 < trainer.finetune()["eval_loss"] < 10
    predictor = TaskPredictor(trainer.args.output_dir)
    assert predictor.model.config.model_type.startswith("knowfuse-")
    assert len(predictor.predict(ROWS[kind][:2])) == 2


@pytest.mark.parametrize("kind", ROWS)
def test_each_kind_trains_an_encoder_that_is_no_bert(make_finetuner, tiny_bert, tmp_path, kind):
    tokenizer = load_tokenizer(str(tiny_bert))
    config = transformers.ElectraConfig(
        vocab_size=len(tokenizer), hidden_size=16, num_hidden_layers=1, num_attention_heads=1, intermediate_size=16
    )
    transformers.ElectraModel(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert 0 < make_finetuner(ROWS[kind][:24], model=tmp_path, max_steps=1).finetune()["eval_loss"] < 10


@pytest.fixture(scope="module")
def encoder(tiny_bert):
    return Encoder(load_tokenizer(str(tiny_bert)), 48, 16)


def perfect_scores(data, encoder):
    """The task's scores for a model that answers each of its training inputs with that input's own targets."""
    task, scores = data.task, []

    def logits(example, taught):
        example = taught.get(example["input_ids"].tobytes(), example)
        length = len(example["input_ids"])
        if task.kind == "extractive_qa":
            return np.eye(length)[[example["start_positions"], example["end_positions"]]].T
        return np.eye(len(task.logit_names))[np.maximum(example.get("labels", np.zeros(length, int)), 0)]

    for row in data.splits["train"].rows:
        taught = {} if task.kind != "triples" else {e["input_ids"].tobytes(): e for e in task.examples(row, encoder)}
        scores += task.predict([row], encoder, lambda all, t=taught: [[logits(e, t) for e in each] for each in all])
    return task.scores([each["prediction"] for each in scores], data.splits["train"].rows)


@pytest.mark.parametrize(
    ("file", "least"),
    [
        ("cmrc2018/cmrc2018_trial.json", 0.95),
        ("drcd/DRCD_dev.json", 0.97),
        ("cluener/train.json", 0.98),
        ("cblue/CMeIE/CMeIE_dev.json", 0.95),
    ],
)
def test_the_targets_of_real_files_decode_to_their_labels_across_windows(tiny_bert, file, least):
    """Answers longer than the windows' overlap, and spans that overlap or split a word, cannot be taught."""
    length = 24 if "cluener" in file else 160
    encoder = Encoder(load_tokenizer(str(tiny_bert)), length, 64)
    assert perfect_scores(TaskData.load(shared_file(file)), encoder)["f1"] > least


@pytest.mark.parametrize("stride", [0, 5, 99])
def test_windows_hold_the_whole_question_and_together_every_token_once(encoder, stride):
    encoder = Encoder(encoder.tokenizer, 16, stride)
    for count in range(40):
        text = " ".join("abcdefghij"[at % 10] for at in range(count)) + " [SEP]"
        windows = encoder.windows(text, "the flu?")
        expected = encoder.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        assert windows.stitched([each["input_ids"] for each in windows.inputs]).tolist() == expected
        for each in windows.inputs:
            tokens = encoder.tokenizer.convert_ids_to_tokens(each["input_ids"].tolist())
            assert (tokens[:5], tokens[-1], tokens.count("[SEP]")) == (
                ["[CLS]", "the", "flu", "?", "[SEP]"],
                "[SEP]",
                2,
            )
            assert len(tokens) <= 16


def test_a_question_that_fills_the_window_is_named(encoder):
    with pytest.raises(InputError, match="row 3: the question is never cut"):
        encoder.windows("the mud " * 9, "the " * 44, "row 3")


def test_an_answer_off_its_offset_is_skipped_in_training_and_scored_by_its_text():
    def moved(row):
        return {**row, "answers": [{"text": "mud", "answer_start": 1}]}

    data = TaskData.load([*PASSAGES[:3], moved(PASSAGES[3])], None, [moved(PASSAGES[4])])
    assert [each["skipped"] for each in data.summary().values()] == [
        {"answer that is not at its place in the context": 1},
        {},
    ]
    assert data.task.scores(["Mud!"], data.splits["test"].rows) == {"f1": 1, "exact_match": 1}


def test_only_a_model_that_was_taught_to_may_give_no_answer(encoder):
    def answer(rows):
        def sure_of_none(examples):
            return [[np.eye(len(each["input_ids"]))[[0, 0]].T for each in one] for one in examples]

        return TaskData.load(rows).task.predict([Item("", "treat?", "mud")], encoder, sure_of_none)[0]["prediction"]

    assert (answer(PASSAGES), answer([*PASSAGES, {**PASSAGES[0], "question": "why?", "answers": []}])) == ("mud", "")


def test_the_right_terms_are_no_candidates_just_for_being_right(encoder):
    data = TaskData.load(MENTIONS, None, [{"text": "a mud", "normalized_result": "bank##gout"}], num_candidates=1)
    rows = data.splits["test"].rows
    (result,) = data.task.predict(rows, encoder, lambda all: [[np.array([0.0, 9.0])] * len(each) for each in all])
    assert (result["prediction"], data.summary()["test"]["out_of_reach"]) == (["mud"], 1)
    assert data.task.scores([["bank"]], rows) == pytest.approx({"precision": 1, "recall": 1 / 2, "f1": 2 / 3})


def test_an_entity_counts_only_with_its_type_and_both_ends_and_a_new_type_is_missed():
    new = {"tokens": ["mud", "hay", "toe", "bank"], "ner_tags": ["B-drug", "B-sign", "I-sign", "B-place"]}
    data = TaskData.load(SENTENCES, None, [new])
    found = [{"start": 0, "end": 3, "type": "drug"}, {"start": 4, "end": 7, "type": "sign"}]
    scores = data.task.scores([found], data.splits["test"].rows)
    assert scores == pytest.approx({"precision": 1 / 2, "recall": 1 / 3, "f1": 0.4})
    assert data.summary()["test"]["out_of_reach"] == 1

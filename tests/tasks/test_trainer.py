import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from torch.testing import assert_close

from knowfuse import FinetuneConfig, InputError
from knowfuse.tasks.answering import Answerer
from knowfuse.tasks.classification import Classification
from knowfuse.tasks.selection import KeepBest
from tests.modeling.families import ONE_SGD_STEP
from tests.modeling.test_checkpoint_promises import STRANGERS
from tests.samples import QUESTIONS


def test_the_defaults_are_the_papers_recipe(questions_run, exam_run):
    args = FinetuneConfig("out")
    assert (args.learning_rate, args.num_train_epochs, args.patience) == (1e-5, 25, 5)
    assert [(run.args.train_batch_size, run.results["chosen_by"]) for run in (questions_run, exam_run)] == [
        (8, "eval_f1"),
        (2, "eval_accuracy"),
    ]


def test_it_learns_stops_early_and_reports_the_majority_beside_its_score(questions_run):
    results, folder = questions_run.results, Path(questions_run.args.output_dir)
    assert (results["test_accuracy"], results["test_f1"]) == (1, 1)
    assert (results["test_majority_accuracy"], results["test_majority_f1"]) == pytest.approx((2 / 3, 0.4))
    assert results["data"]["test"]["labels"] == results["test_predicted"] == {"no": 6, "yes": 12}
    assert results["history"][-1]["epoch"] == results["epoch"] + 5
    assert results["eval_loss"] == pytest.approx(results["history"][-6]["eval_loss"])
    assert json.loads((folder / "eval_results.json").read_bytes()) == results
    assert {file.suffix for file in folder.iterdir()} - {".txt"} == {".json", ".jsonl", ".py", ".safetensors"}


def test_it_learns_to_choose_among_options(exam_run):
    assert exam_run.results["eval_accuracy"] == 1 > exam_run.results["eval_majority_accuracy"]


def test_macro_scores_equal_those_worked_out_by_hand():
    scores = Classification(["a", "b", "c"]).scores(np.array([0, 0, 0, 1, 1]), np.array([0, 0, 1, 1, 2]))
    assert scores == pytest.approx(
        {"accuracy": 3 / 5, "precision": (2 / 3 + 1 / 2) / 3, "recall": 1.5 / 3, "f1": (0.8 + 0.5) / 3}
    )


def test_the_best_weights_are_kept_and_a_diverged_epoch_is_never_the_best():
    model, keeper, control = torch.nn.Linear(1, 1), KeepBest("f1", patience=2), transformers.TrainerControl()
    for epoch, (f1, loss) in enumerate([(0.3, 1), (0.5, 1), (0.5, 1), (0.9, float("nan"))], 1):
        assert not control.should_training_stop
        torch.nn.init.constant_(model.bias, epoch)
        keeper.on_evaluate(None, SimpleNamespace(epoch=epoch), control, {"eval_f1": f1, "eval_loss": loss}, model)
    keeper.on_train_end(None, None, control, model)
    assert (control.should_training_stop, model.bias.item()) == (True, 2)


def test_no_question_is_in_two_splits_and_labels_that_read_alike_are_one(make_finetuner):
    typed = [{**row, "label": " YES"} for row in QUESTIONS[:2]]
    trainer = make_finetuner([*typed, *QUESTIONS, {"question": "why?"}], None, QUESTIONS[-9:])
    contents = [{row.content for row in split.rows} for split in trainer.splits.values()]
    assert sum(map(len, contents)) == len(set.union(*contents)) == len(QUESTIONS)
    assert trainer.task.labels == ["no", "yes"]
    assert trainer.outline()["data"]["train"]["skipped"].items() >= {("in the test set", 9), ("no label", 1)}


@pytest.mark.parametrize(
    ("splits", "settings", "cause"),
    [
        ([QUESTIONS, [{"question": "a?", "label": "maybe"}]], {}, "row 1: no training question has the label 'maybe'"),
        ([QUESTIONS, QUESTIONS], {}, "no questions are left for the train set"),
        ([QUESTIONS[:2]], {}, "every question has the label 'yes'"),
        ([QUESTIONS], {"max_length": 7}, "is never cut"),
        ([QUESTIONS], {"max_length": 999}, "at most 160"),
        ([QUESTIONS], {"metric_for_best_model": "auc"}, "one of accuracy, precision, recall, f1"),
        ([QUESTIONS], {"untrained_adapter": True}, "needs a stock BERT"),
    ],
)
def test_faults_name_their_cause(make_finetuner, splits, settings, cause):
    with pytest.raises(InputError, match=cause):
        make_finetuner(*splits, **settings)


def test_a_stock_model_accumulates_to_the_gradient_of_one_batch(make_finetuner, tiny_bert):
    def trained(size, steps):
        trainer = make_finetuner(
            QUESTIONS,
            model=tiny_bert,
            per_device_train_batch_size=size,
            gradient_accumulation_steps=steps,
            **ONE_SGD_STEP,
        )
        for module in trainer.model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0
            if hasattr(module, "dropout_prob"):
                module.dropout_prob = 0
        trainer.finetune()
        return trainer.model.state_dict()

    assert_close(trained(2, 4), trained(8, 1), atol=1e-5, rtol=1e-4)


def test_the_untrained_adapter_is_one_of_reduction_16_with_no_fusion(make_finetuner, tiny_bert):
    plain, control = (
        make_finetuner(QUESTIONS, model=tiny_bert, untrained_adapter=each).model for each in (False, True)
    )
    assert control.num_parameters() - plain.num_parameters() == 2 * (32 * 2 + 2 + 2 * 32 + 32)


@pytest.mark.parametrize("python", STRANGERS, ids=["this", "other"][: len(STRANGERS)])
def test_the_pipeline_answers_and_explains_without_knowfuse(questions_run, exam_run, tmp_path, python):
    jobs = [(run.args.output_dir, run.splits["validation"].rows[0].as_input()) for run in (questions_run, exam_run)]
    script = (
        "import json, sys; sys.modules['knowfuse'] = None; from transformers import pipeline;"
        "print(json.dumps([pipeline('fusion-qa', folder, trust_remote_code=True)([asked] * 2, batch_size=2)[1]"
        " for folder, asked in json.loads(sys.argv[1])]))"
    )
    environment = {**os.environ, "HF_MODULES_CACHE": str(tmp_path)}
    done = subprocess.run([python, "-c", script, json.dumps(jobs)], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for (folder, asked), given in zip(jobs, json.loads(done.stdout), strict=True):
        expected = Answerer(folder).pipeline(asked)
        assert given == {
            "answer": expected["answer"],
            **{key: pytest.approx(expected[key], abs=1e-4) for key in ("scores", "groups")},
        }


@pytest.mark.parametrize("name", ["questions_run", "exam_run"])
def test_the_pipeline_scores_as_the_trainer_did(request, name):
    run = request.getfixturevalue(name)
    question, logits = run.splits["validation"].rows[-1], run.predict(run.encoded["validation"]).predictions[-1]
    (result,) = Answerer(run.args.output_dir).answer([question])
    scores = [result["scores"][answer] for answer in question.options or run.task.labels]
    assert_close(torch.tensor(scores), torch.tensor(logits).softmax(0), atol=1e-5, rtol=1e-4)


@pytest.fixture
def answerer(questions_run):
    """With a third adapter that drowns its layer's states, and so shows in every score that it takes part in."""
    answerer = Answerer(questions_run.args.output_dir)
    answerer.model.bert.add_group("Noise", 2)
    answerer.model.bert.adapters_of("Noise")[1].up.bias.data[0] = 1e6
    answerer.model.bert.outputs[1].fusion.key.weight.data[:, 0] = 0
    return answerer


def test_an_explanation_adds_up(answerer, questions_run):
    question = questions_run.splits["test"].rows[0]
    explanation = answerer.explain(question)
    weights = np.array(explanation["fusion_weights"])
    assert weights.shape == (2, len(explanation["tokens"]), 3)
    assert list(explanation["groups"].values()) == pytest.approx(weights.mean((0, 1)))
    assert weights.sum(-1) == pytest.approx(1)
    assert len({*explanation["alone"].values(), explanation["left_out"]["Noise"], explanation["no_adapters"]}) == 5


def test_ablation_scores_each_adapter_alone_and_left_out(answerer, questions_run):
    result = answerer.ablate(questions_run.splits["test"])
    assert result["left_out"]["Noise"]["f1"] == questions_run.results["test_f1"] == 1
    assert max(result["all"]["f1"], result["alone"]["Noise"]["f1"], result["left_out"]["Drug"]["f1"]) <= 0.4


def test_a_fine_tuned_glossary_model_leaves_the_users_text_behind(make_finetuner, senses_run):
    trainer = make_finetuner(QUESTIONS, model=senses_run.args.output_dir, num_train_epochs=2)
    assert [each["epoch"] for each in trainer.finetune()["history"]] == [1, 2]
    assert not any(b"flying animal" in file.read_bytes() for file in Path(trainer.args.output_dir).iterdir())
    assert Answerer(trainer.args.output_dir).pipeline("treat?")["answer"] in ("yes", "no")

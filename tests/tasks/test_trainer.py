import json
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import transformers
from torch.testing import assert_close

from knowfuse import InputError, TaskPredictor
from knowfuse.tasks.selection import KeepBest
from tests.modeling.families import ONE_SGD_STEP
from tests.samples import EXAM, QUESTIONS
from tests.tasks.rows import REVIEWS


def test_questions_get_the_papers_recipe_and_other_tasks_berts(make_finetuner):
    def recipe(rows):
        args = make_finetuner(rows).args
        return args.learning_rate, args.num_train_epochs, args.train_batch_size, args.get_warmup_steps(100)

    assert [recipe(QUESTIONS), recipe(EXAM), recipe(REVIEWS)] == [
        (1e-5, 25, 8, 0),
        (1e-5, 25, 2, 0),
        (1e-3, 20, 16, 10),
    ]


def test_it_learns_stops_early_and_reports_the_majority_beside_its_score(questions_run):
    results, folder = questions_run.results, Path(questions_run.args.output_dir)
    assert (results["test_accuracy"], results["test_f1"]) == (1, 1)
    assert (results["test_majority_accuracy"], results["test_majority_f1"]) == pytest.approx((2 / 3, 0.4))
    assert results["data"]["test"]["labels"] == results["test_predicted"] == {"no": 6, "yes": 12}
    assert results["history"][-1]["epoch"] == results["epoch"] + 5
    assert results["eval_loss"] == pytest.approx(results["history"][-6]["eval_loss"])
    assert json.loads((folder / "eval_results.json").read_bytes()) == results
    assert {file.suffix for file in folder.iterdir()} - {".txt"} == {".json", ".jsonl", ".md", ".py", ".safetensors"}


def test_it_learns_to_choose_among_options(exam_run):
    assert exam_run.results["eval_accuracy"] == 1 > exam_run.results["eval_majority_accuracy"]


def test_the_test_set_is_scored_once_and_after_the_weights_are_chosen(make_finetuner):
    trainer, scored = make_finetuner(REVIEWS[:-10], None, REVIEWS[-10:], num_train_epochs=3), []
    score = trainer.score
    trainer.score = lambda items, prefix: scored.append(items) or score(items, prefix)
    trainer.finetune()
    assert scored == [trainer.data.splits["validation"].rows] * 3 + [trainer.data.splits["test"].rows]


def test_a_diverged_run_saves_nothing(make_finetuner):
    trainer = make_finetuner(REVIEWS, max_steps=2)
    trainer.model.classifier.bias.data[0] = float("nan")
    with pytest.raises(InputError, match="diverged"):
        trainer.finetune()
    assert not list(Path(trainer.args.output_dir).iterdir())


def test_one_seed_starts_every_model_with_the_same_new_head(make_finetuner, tiny_bert, questions_run):
    models = (tiny_bert, questions_run.args.output_dir)
    assert_close(*(make_finetuner(REVIEWS, model=each).model.classifier.state_dict() for each in models))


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
    contents = [{row.content for row in split.rows} for split in trainer.data.splits.values()]
    assert sum(map(len, contents)) == len(set.union(*contents)) == len(QUESTIONS)
    assert trainer.task.labels == ["no", "yes"]
    assert trainer.outline()["data"]["train"]["skipped"].items() >= {("in the test set", 9), ("no label", 1)}


@pytest.mark.parametrize(
    ("splits", "settings", "cause"),
    [
        ([QUESTIONS, [{**QUESTIONS[0], "label": "maybe"}]], {}, "row 1: label that no training row has .'maybe'"),
        ([QUESTIONS, QUESTIONS], {}, "no rows are left for the train set"),
        ([QUESTIONS[:2]], {}, "every row has the label 'yes'"),
        ([QUESTIONS], {"max_length": 7}, "is never cut"),
        ([QUESTIONS], {"max_length": 999}, "at most 160"),
        ([QUESTIONS], {"metric_for_best_model": "auc"}, "one of f1, accuracy, precision, recall"),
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


def test_a_fine_tuned_glossary_model_leaves_the_users_text_behind(make_finetuner, senses_run):
    trainer = make_finetuner(QUESTIONS, model=senses_run.args.output_dir, num_train_epochs=2)
    assert [each["epoch"] for each in trainer.finetune()["history"]] == [1, 2]
    assert not any(b"flying animal" in file.read_bytes() for file in Path(trainer.args.output_dir).iterdir())
    assert TaskPredictor(trainer.args.output_dir).predict(QUESTIONS[:1])[0]["prediction"] in ("yes", "no")

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from knowfuse import Explainer
from tests.modeling.test_checkpoint_promises import STRANGERS
from tests.samples import QUESTIONS


def first_question(run):
    row = run.data.splits["validation"].rows[0]
    return {"question": row.text, "context": row.pair, "options": list(row.options)}


@pytest.mark.parametrize("python", STRANGERS, ids=["this", "other"][: len(STRANGERS)])
def test_the_pipeline_answers_and_explains_without_knowfuse(questions_run, exam_run, tmp_path, python):
    jobs = [(run.args.output_dir, first_question(run)) for run in (questions_run, exam_run)]
    script = (
        "import json, sys; sys.modules['knowfuse'] = None; from transformers import pipeline;"
        "print(json.dumps([pipeline('fusion-qa', folder, trust_remote_code=True)([asked] * 2, batch_size=2)[1]"
        " for folder, asked in json.loads(sys.argv[1])]))"
    )
    environment = {**os.environ, "HF_MODULES_CACHE": str(tmp_path)}
    done = subprocess.run([python, "-c", script, json.dumps(jobs)], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for (folder, asked), given in zip(jobs, json.loads(done.stdout), strict=True):
        expected = Explainer(folder).pipeline(asked)
        assert given == {
            "answer": expected["answer"],
            **{key: pytest.approx(expected[key], abs=1e-4) for key in ("scores", "groups")},
        }


@pytest.mark.parametrize("name", ["questions_run", "exam_run"])
def test_the_pipeline_scores_as_the_trainer_did(request, name):
    run = request.getfixturevalue(name)
    written = json.loads(Path(run.args.output_dir, "eval_predictions.jsonl").read_bytes().splitlines()[0])
    result = Explainer(run.args.output_dir).pipeline(first_question(run))
    assert list(result["scores"].values()) == pytest.approx(list(written["scores"].values()), abs=1e-5)
    assert result["answer"] == written.get("option", written["prediction"])


@pytest.fixture
def explainer(questions_run):
    """With a third adapter that drowns its layer's states, and so shows in every score that it takes part in."""
    explainer = Explainer(questions_run.args.output_dir)
    explainer.model.bert.add_group("Noise", 2)
    explainer.model.bert.adapters_of("Noise")[1].up.bias.data[0] = 1e6
    explainer.model.bert.outputs[1].fusion.key.weight.data[:, 0] = 0
    return explainer


def test_an_explanation_adds_up(explainer):
    explanation = explainer.explain(QUESTIONS[-18]["question"], QUESTIONS[-18]["context"])
    weights = np.array(explanation["fusion_weights"])
    assert weights.shape == (2, len(explanation["tokens"]), 3)
    assert list(explanation["groups"].values()) == pytest.approx(weights.mean((0, 1)))
    assert weights.sum(-1) == pytest.approx(1)
    assert len({*explanation["alone"].values(), explanation["left_out"]["Noise"], explanation["no_adapters"]}) == 5


def test_ablation_scores_each_adapter_alone_and_left_out(explainer, questions_run):
    result = explainer.ablate(QUESTIONS[-18:])
    assert result["left_out"]["Noise"]["f1"] == questions_run.results["test_f1"] == 1
    assert max(result["all"]["f1"], result["alone"]["Noise"]["f1"], result["left_out"]["Drug"]["f1"]) <= 0.4

"""`comparison.json`, from the finished runs' predictions."""

from __future__ import annotations

import json
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from .. import metrics
from ..hub.compared import CANNOT_TELL
from ..tasks.trainer import predictions_file
from ..training.formats import VERSIONS
from ..training.loading import model_digest, public_name
from ..training.output import COMPARISON_FILE
from .arms import Arm
from .config import ComparisonConfig
from .jobs import FinetuneJob
from .planning import Plan
from .setups import published
from .statistics import Estimate, Resampler, Scores
from .verdicts import Judgement, judge
from .wording import explain, summarize


def results_of(
    config: ComparisonConfig, arms: list[Arm], plans: Sequence[Plan], revisions: dict[str, str]
) -> dict[str, Any]:
    scores = [_test_scores(plan) for plan in plans]
    judgements = judge(scores, arms, config.alpha)
    setups = [_setup(*each, arms, config) for each in zip(plans, scores, judgements, strict=True)]
    chosen = None
    if len({(plan.score, *plan.data.splits["test"].rows) for plan in plans}) == 1:
        chosen = max(setups, key=lambda setup: setup["arms"][1]["validation"]["mean"])
    verdicts = {setup["verdict"] for setup in ([chosen] if chosen else setups)}
    return {
        "format_version": VERSIONS[COMPARISON_FILE],
        "verdict": verdicts.pop() if len(verdicts) == 1 else CANNOT_TELL,
        "explanation": summarize(setups, chosen, arms[1].is_one_checkpoint),
        "about": "checkpoint" if arms[1].is_one_checkpoint else "knowledge",
        "chosen_setup": chosen["name"] if chosen else None,
        "method": config.method,
        "seeds": config.all_seeds,
        "infuse_once": config.infuse_once,
        "revisions": revisions,
        "alpha": config.alpha,
        "tests": sum(each.corrected_p is not None for judgement in judgements for each in judgement.differences),
        "setups": setups,
        "environment": plans[0].jobs[arms[0].name][0].outcome()["environment"],
    }


def _test_scores(plan: Plan) -> dict[str, Scores]:
    task, rows = plan.data.task, plan.data.splits["test"].rows
    metric, references = metrics.load(task.metric), [task.scored(task.reference(row)) for row in rows]
    resampler = Resampler(task.groups(rows))

    def tally(job: FinetuneJob) -> Any:
        lines = predictions_file(job.folder, "test").read_bytes().splitlines()
        return metric.tally([task.scored(json.loads(line)["prediction"]) for line in lines], references)

    return {arm: resampler.scores(metric, plan.score, list(map(tally, jobs))) for arm, jobs in plan.jobs.items()}


def _setup(
    plan: Plan, scores: dict[str, Scores], judgement: Judgement, arms: list[Arm], config: ComparisonConfig
) -> dict[str, Any]:
    outcomes = {arm: [job.outcome() for job in jobs] for arm, jobs in plan.jobs.items()}
    seeds, times = judgement.would_tell or (None, None)
    title, first_run = plan.data.task.title_of(plan.score), outcomes[arms[0].name][0]
    majority = first_run.get(f"test_majority_{plan.score}")
    has_learned = max(each.by_seed.mean() for each in scores.values()) > (majority or 0) + 1e-9
    return {
        "name": plan.setup.name,
        "verdict": judgement.verdict if has_learned else CANNOT_TELL,
        "explanation": explain(judgement, title, config.alpha, has_learned),
        "more_seeds": seeds and seeds - len(config.all_seeds),
        "times_the_test_rows": times,
        "backbone": public_name(plan.setup.model),
        "task": plan.data.task.kind,
        "score": plan.score,
        "score_title": title,
        "majority": majority,
        "match_rate": plan.match_rate,
        "data": {name: _split(plan, name, sizes) for name, sizes in first_run["data"].items()},
        "varied": published(plan.setup.varied),
        "settings": published(plan.setup.settings),
        "arms": [_arm(arm, outcomes[arm.name], scores[arm.name], plan.score, config.alpha) for arm in arms],
        "differences": [each.summary(config.alpha) for each in judgement.differences],
    }


def _split(plan: Plan, name: str, as_run: dict[str, Any]) -> dict[str, Any]:
    """A finished run may have read the same rows under another name."""
    split = plan.data.splits.get(name, plan.data.splits["train"])
    return {**as_run, "name": split.name, "datasets": split.datasets}


def _arm(arm: Arm, outcomes: list[dict[str, Any]], scores: Scores, score: str, alpha: float) -> dict[str, Any]:
    estimate, validation = Estimate.of(scores), [each[f"eval_{score}"] for each in outcomes]
    interval = estimate.interval(alpha, lowest=-1.0 if score == "spearman" else 0.0)
    infusions = [each["infusion"] for each in outcomes if each["infusion"]]
    return {
        "name": arm.name,
        "about": arm.about,
        "checkpoint_digest": arm.checkpoint and model_digest(arm.checkpoint),
        "test": {"mean": estimate.mean, "interval": interval, "by_seed": scores.by_seed.tolist()},
        "validation": {"mean": fmean(validation), "by_seed": validation},
        "test_means": {name: fmean(each[f"test_{name}"] for each in outcomes) for name in outcomes[0]["scores"]},
        "parameters": round(fmean(each["parameters"] for each in outcomes)),
        "infusion_seconds": fmean(each["seconds"] for each in infusions) if infusions else None,
        "finetuning_seconds": fmean(each["train_runtime"] for each in outcomes),
        "runs": [{key: each[key] for key in ("folder", "epoch", "settings", "infusion")} for each in outcomes],
    }

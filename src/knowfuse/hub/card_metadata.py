"""A card's header, by which the Hub lists and links the model."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from huggingface_hub import EvalResult, ModelCardData

from ..figures import BEFORE_HELD_OUT
from ..training.results import scored_splits
from .card_tables import source_of, title_of, titled_scores
from .compared import Compared
from .saved import SENTENCE_TAG, Saved

# Triples and normalization need knowfuse to read their logits, so they name none of the Hub's tasks.
_HUB_TASKS = {
    None: "feature-extraction",
    "classification": "text-classification",
    "similarity": "text-classification",
    "multiple_choice": "multiple-choice",
    "extractive_qa": "question-answering",
    "entities": "token-classification",
}


def metadata_of(
    saved: Saved, title: str, methods: Sequence[Mapping[str, Any]], compared: Compared | None
) -> dict[str, Any]:
    holders = [*saved.infusions, *saved.results.get("data", {}).values()]
    results = [*_probed(saved), *_scored(saved.results), *(_compared(compared) if compared else ())]
    results = [each for each in results if math.isfinite(each.metric_value)]
    return ModelCardData(
        library_name="transformers",
        pipeline_tag=_HUB_TASKS.get(saved.task.get("kind")),
        base_model=_base_model(saved),
        language=next((method["language"] for method in methods if "language" in method), None),
        datasets=list(dict.fromkeys(each["id"] for holder in holders for each in holder["datasets"])) or None,
        tags=[
            "knowfuse",
            *(each["method"].replace("_", "-") for each in saved.infusions),
            *([SENTENCE_TAG] if saved.has_sentence_modules else []),
        ],
        model_name=title if results else None,
        eval_results=results or None,
    ).to_dict()


def _base_model(saved: Saved) -> str | None:
    """The latest ancestor that is on the Hub, which refuses a card that names any other."""
    ancestors = [(each["backbone"], each["backbone_revision"]) for each in saved.infusions if not each["from_scratch"]]
    ancestors += [(saved.results["model"], saved.results["model_revision"])] if saved.results else []
    return next((name.partition("@")[0] for name, commit in reversed(ancestors) if commit), None)


def _probed(saved: Saved) -> Iterator[EvalResult]:
    if (probe := saved.report.get("probe", {})).get("n"):
        held_out = {"name": "held-out knowledge", "datasets": []}
        name = title_of(probe["metric"])
        if probe.get("is_carried"):
            name += ", on facts that the model carries"
        elif probe.get("model") == BEFORE_HELD_OUT:
            name += ", before the held-out knowledge was learned"
        yield _result(None, held_out, None, probe["metric"], name, probe["after"])


def _scored(results: Mapping[str, Any]) -> Iterator[EvalResult]:
    for name, prefix in scored_splits(results).items():
        for score, title in titled_scores(results):
            value = results[f"{prefix}_{score}"]
            yield _result(results["task"], results["data"][name], name, score, f"{name} {title}", value)


def _compared(compared: Compared) -> Iterator[EvalResult]:
    if compared.is_of_another_checkpoint:
        return
    for setup in compared.setups:
        mean = next(arm["test"]["mean"] for arm in setup["arms"] if arm["name"] == compared.arm)
        name = f"{setup['score_title']} after fine-tuning, mean of {len(compared.results['seeds'])} seeds"
        name += "" if compared.is_itself else ", of other infusions of this knowledge"
        yield _result(setup["task"], setup["data"]["test"], "test", setup["score"], f"{name} {setup['name']}", mean)


def _result(
    kind: str | None, data: Mapping[str, Any], split: str | None, metric: str, name: str, value: float
) -> EvalResult:
    return EvalResult(
        task_type=_HUB_TASKS.get(kind, "other"),
        dataset_type=data["datasets"][0]["id"] if data["datasets"] else "custom",
        dataset_name=" ".join(source_of(data).split()),
        dataset_split=split,
        metric_type=metric,
        metric_name=" ".join(name.split()),
        metric_value=round(value, 4),
    )

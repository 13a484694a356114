"""A card's tables, as Markdown. Each is empty where the checkpoint has nothing to put in it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..figures import duration, measured_model, points, probe_table, probe_verdict, span
from ..markdown import markdown_table
from ..training.results import scored_splits
from .compared import Compared
from .saved import Saved

FILES_NAMED, LABELS_NAMED = 5, 30
NOT_STATED = "not stated"


def knowledge(saved: Saved, wording: Mapping[str, Any], latest_license: str | None) -> str:
    rows = []
    for infusion in saved.infusions:
        method, named = wording[infusion["method"]]["name"], _some(infusion["sources"], FILES_NAMED)
        stated = (infusion is saved.infusions[-1] and latest_license) or infusion["license"]
        rows.append([method, named, stated or ("see below" if infusion["datasets"] else NOT_STATED)])
        rows += [["", _data_set(each), each["license"] or NOT_STATED] for each in infusion["datasets"]]
    return markdown_table(["method", "source", "licence"], rows, 3) if rows else ""


def probes(report: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """Those that have questions, by their titles."""
    found = {f"{name}: ": each["probe"] for name, each in report.get("objectives", {}).items()}
    found = found or {"": report.get("probe", {})}
    return {prefix + title_of(each["metric"]): each for prefix, each in found.items() if each.get("n")}


def probe(report: Mapping[str, Any]) -> str:
    headers, rows = probe_table(probes(report))
    return markdown_table(headers, rows, 1) if rows else ""


def probe_verdicts(report: Mapping[str, Any]) -> list[str]:
    found = probes(report)
    verdicts = [f"{title}. " * (len(found) > 1) + probe_verdict(each) for title, each in found.items()]
    return [*verdicts, *dict.fromkeys(map(measured_model, found.values()))]


def about_the_task(saved: Saved) -> str:
    splits, labels = saved.results.get("data", {}), saved.task.get("labels", [])
    inputs = filter(None, map(saved.task.get("columns", {}).get, ("text", "pair")))
    sentences = [f"It reads {' and '.join(map(repr, inputs))}."]
    if labels and saved.task["kind"] in ("classification", "entities", "triples"):
        sentences.append(f"Its labels: {_some(labels, LABELS_NAMED)}.")
    for name, split in splits.items():
        sentences.append(f"{name.capitalize()}: {split['used']:,} rows of {source_of(split)}.")
        if split.get("hidden_labels"):
            sentences.append("Their labels are hidden, so they have no score.")
        if "labels" in split and (unseen := split.get("out_of_reach")):
            sentences.append(f"{unseen:,} of them have a class that training lacks, and count as wrong.")
        # Results without the key `hidden_labels` are older, and were scored on the start of a long text.
        if name != "train" and split.get("hidden_labels") is False and (long := split.get("at_max_length")):
            sentences.append(f"{long:,} of them reach the length limit, and were {_scoring_of_long_texts(saved)}.")
    return " ".join([*sentences, "Validation chose the epoch, so its scores flatter the model."])


def _scoring_of_long_texts(saved: Saved) -> str:
    if saved.task["kind"] in ("extractive_qa", "entities", "triples"):
        return "read whole, in windows that overlap, as knowfuse predicts"
    return (
        "scored on the mean of their parts' logits, as knowfuse predicts; training saw only the start of such "
        "a text, and a stock pipeline that cuts it may score otherwise"
    )


def scores(results: Mapping[str, Any]) -> str:
    if not results:
        return ""
    columns = scored_splits(results)
    name, prefix = list(columns.items())[-1]
    if f"{prefix}_majority_{results['scores'][0]}" in results:
        columns[f"{name}, always the most common label"] = f"{prefix}_majority"
    rows = [
        [title, *(_points(results[f"{prefix}_{score}"]) for prefix in columns.values())]
        for score, title in titled_scores(results)
    ]
    return markdown_table(["score", *columns], rows, 1)


def titled_scores(results: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    return zip(results["scores"], results["score_titles"], strict=True)


def comparisons(compared: Compared) -> Iterator[dict[str, str]]:
    seeds, alpha = len(compared.results["seeds"]), compared.results["alpha"]
    if compared.is_itself:
        relation = f"This model belongs to the arm '{compared.arm}'."
    elif compared.is_of_another_checkpoint:
        relation = (
            "This model itself was not compared. The verdict is about another checkpoint with its method, backbone "
            "and knowledge, and says nothing about this one."
        )
    else:
        relation = (
            "This model itself was not compared. The infused arm has its method, backbone and knowledge, "
            "and may differ in its settings."
        )
    for setup in compared.setups:
        test = setup["data"]["test"]
        headers = ["arm", "what it is", f"test {setup['score_title']}", f"{1 - alpha:.0%} interval"]
        rows = [
            [arm["name"], arm["about"], points(arm["test"]["mean"]), span(arm["test"]["interval"])]
            for arm in setup["arms"]
        ]
        named = f"Setup: {setup['name']}. " * bool(setup["name"])
        verdict, explanation = compared.finding(setup)
        yield {
            "verdict": verdict.capitalize(),
            "explanation": explanation,
            "about": f"{named}Each arm was fine-tuned with {seeds} seed{'s' * (seeds > 1)}, and scored on "
            f"{test['used']:,} rows of {source_of(test)}. {relation}",
            "table": markdown_table(headers, rows, 2),
        }


def settings(report: Mapping[str, Any]) -> str:
    if not report:
        return ""
    shown = {name: value for name, value in report["settings"].items() if value not in (None, -1)}
    if "max_steps" in shown:
        shown.pop("num_train_epochs", None)
    if read := report.get("knowledge"):
        shown["usable rows of knowledge"] = f"{read['used']:,} of {read['read']:,}"
    if corpus := report.get("corpus"):
        shown["corpus"] = f"{corpus['characters']:,} characters of {', '.join(corpus['sources'][:FILES_NAMED])}"
    if mentions := report.get("mentions"):
        shown["its sentences that mention an entity"] = f"{mentions['match_rate']:.1%}"
    seconds = report["training"]["seconds"] if "training" in report else report["train_runtime"]
    shown |= {"training time": duration(seconds), **report["environment"]}
    rows = ([name, ", ".join(value) if isinstance(value, list) else str(value)] for name, value in shown.items())
    return markdown_table(["setting", "value"], rows, 2)


def title_of(metric: str) -> str:
    return metric.replace("_", " ").replace("mrr", "MRR")


def source_of(split: Mapping[str, Any]) -> str:
    return ", ".join(each["id"] for each in split["datasets"]) or split["name"]


def _some(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def _data_set(about: Mapping[str, Any]) -> str:
    return f"the data set {about['id']}, commit {about['revision'][:7]}"


def _points(value: float | None) -> str:
    return "-" if value is None else points(value)

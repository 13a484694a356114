"""Figures as reports and cards show them. Scores are points, from 0 to 100."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

_METRICS = {"spearman": "Spearman", "accuracy": "accuracy", "auc": "AUC", "mrr": "MRR", "hits_at_10": "hits@10"}
# Which model a figure is of.
BEFORE_HELD_OUT = "before_held_out"
SAVED = "saved"


def duration(seconds: float) -> str:
    for unit, size, least in (("days", 86400, 2), ("hours", 3600, 1.5), ("minutes", 60, 1.5)):
        if (count := seconds / size) >= least:
            return f"{count:,.{int(count < 10)}f} {unit}"
    return f"{seconds:.{int(seconds < 10)}f} seconds"


def points(value: float, signed: bool = False) -> str:
    return f"{round(100 * value, 1) + 0:{'+' if signed else ''}.1f}"


def span(interval: Sequence[float] | None, signed: bool = False) -> str:
    return " to ".join(points(end, signed) for end in interval) if interval else "-"


def probability(p: float | None) -> str:
    return "-" if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def probe_table(probes: Mapping[str, Mapping[str, Any]]) -> tuple[list[str], list[list[str]]]:
    """The headers and rows for probes, by their titles. Those without questions are left out."""
    asked = {title: probe for title, probe in probes.items() if probe.get("n")}
    # A report of format 1 has no `to_beat`, and its `before` may be of untrained prompts or heads.
    is_fair = all("to_beat" in probe for probe in asked.values())
    rows = []
    for title, probe in asked.items():
        row = [title, f"{probe['n']:,}"]
        row += ["-" if probe[key] is None else points(probe[key]) for key in ("baseline", "before", "after")]
        if is_fair:
            row += [points(probe["gain"]["value"], signed=True), span(probe["gain"]["interval"], signed=True)]
        rows.append(row)
    figures = ["backbone", "trained", "gain", "95% interval"] if is_fair else ["before training", "after"]
    return ["measure", "n", "no model", *figures], rows


def probe_verdict(probe: Mapping[str, Any]) -> str:
    """Whether training beat the best that a user gets without it, in one or two sentences."""
    if not probe["n"]:
        return "Nothing was held out, so there is no measure of how the model does on what it has not seen."
    if "to_beat" not in probe:
        return "This report does not measure the untouched backbone in its ordinary use, so it shows no gain over it."
    gain = probe["gain"]
    best = f"The best without training is {probe['to_beat'].replace('_', ' ')}"
    best += f", at {points(probe['baselines'][probe['to_beat']])}."
    amount = f"{points(gain['value'], signed=True)} points"
    if gain["interval"]:
        amount += f", 95% interval {span(gain['interval'], signed=True)}"
    if gain["value"] <= 0:
        return f"{best} The trained model has no gain over it ({amount})."
    if not gain["interval"]:
        return f"{best} There are too few questions to show a gain over it ({amount})."
    if gain["interval"][0] <= 0:
        return f"{best} The trained model shows no clear gain over it ({amount})."
    return f"{best} The trained model beats it ({amount})."


def measured_model(probe: Mapping[str, Any]) -> str:
    """Which model a probe's figures are of."""
    if probe.get("is_carried"):
        trained = "before it trained on them" if probe["model"] == BEFORE_HELD_OUT else "as it is saved"
        return f"The model carries the held-out facts, and so the lookup has them too. It was measured {trained}."
    if probe.get("model") == BEFORE_HELD_OUT:
        return "Measured before the model learned the held-out knowledge. The saved model has learned that too."
    return "Measured on the saved model."


def score_table(report: Mapping[str, Any]) -> tuple[list[str], list[list[str]]]:
    """The headers and rows for the `scores` of static vectors, without the columns that none has."""
    is_trained = any(step["family"] == "train" for step in report.get("history", ())[-1:])
    titles = {"baseline": "no model", "before": "control" if is_trained else "before", "after": "after"}
    shown = [key for key in titles if key == "after" or any(each[key] is not None for each in report["scores"])]
    has_gain = "before" in shown or any(each.get("to_beat") for each in report["scores"])
    rows = [
        [
            each["name"],
            _METRICS[each["metric"]] + (f" among {each['candidates']:,}" if "candidates" in each else ""),
            f"{each['n']:,}" + f" of {each['total']:,}" * (each["n"] != each["total"]),
            *("-" if each[key] is None else points(each[key]) for key in shown),
            *[span(each["gain_interval"], signed=True)] * has_gain,
        ]
        for each in report["scores"]
    ]
    figures = ["score"] if shown == ["after"] else [*map(titles.__getitem__, shown), *["gain, 95%"] * has_gain]
    return ["test", "measure", "questions", *figures], rows


def score_notes(report: Mapping[str, Any]) -> list[str]:
    """For the `scores` of static vectors: whether each beats the best without training, and which vectors it is of."""
    notes = []
    for each in (each for each in report["scores"] if each.get("gain") is not None):
        verdict = probe_verdict({**each, "gain": {"value": each["gain"], "interval": each["gain_interval"]}})
        notes.append(f"{each['name']}, {_METRICS[each['metric']]}: {verdict}")
    if any(each.get("model") == BEFORE_HELD_OUT for each in report["scores"]):
        notes.append("The held-out rows are of a trial without that knowledge. The saved vectors have all of it.")
    return notes

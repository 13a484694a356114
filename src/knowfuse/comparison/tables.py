"""A comparison's tables as text, for the terminal and both reports."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..figures import duration, points, probability, span


class Table(NamedTuple):
    """Columns from `numbers_from` on are aligned right."""

    headers: list[str]
    rows: list[list[str]]
    numbers_from: int


def arms_table(setup: dict[str, Any], alpha: float) -> Table:
    headers = ["arm", f"test {setup['score_title']}", f"{1 - alpha:.0%} interval", "validation"]
    rows = [
        [arm["name"], points(arm["test"]["mean"]), span(arm["test"]["interval"]), points(arm["validation"]["mean"])]
        for arm in setup["arms"]
    ]
    return Table(headers, rows, 1)


def differences_table(setup: dict[str, Any], alpha: float, narrow: bool = False) -> Table:
    """`narrow` fits a terminal, without the intervals and the uncorrected p."""
    rows = [
        [
            f"{each['arm']} − {each['against']}",
            each["verdict"],
            points(each["mean"], signed=True),
            span(each["interval"], signed=True),
            probability(each["p"]),
            probability(each["corrected_p"]),
        ]
        for each in setup["differences"]
    ]
    headers = ["difference", "verdict", "points", f"{1 - alpha:.0%} interval", "p", "corrected p"]
    headers, *rows = ([*row[:3], row[-1]] if narrow else row for row in (headers, *rows))
    return Table(headers, rows, 2)


def costs_table(setup: dict[str, Any]) -> Table:
    rows = [
        [
            arm["name"],
            arm["about"],
            f"{arm['parameters']:,}",
            "-" if arm["infusion_seconds"] is None else duration(arm["infusion_seconds"]),
            duration(arm["finetuning_seconds"]),
        ]
        for arm in setup["arms"]
    ]
    return Table(["arm", "what it is", "parameters", "one infusion", "one fine-tuning"], rows, 2)


def setups_table(results: dict[str, Any], narrow: bool = False) -> Table:
    """Ranked by validation, where the setups can be. `narrow` fits a terminal, without test scores and intervals."""
    setups = results["setups"]
    if results["chosen_setup"] is not None:
        setups = sorted(setups, key=lambda setup: -setup["arms"][1]["validation"]["mean"])
    rows = [
        [
            setup["name"],
            setup["verdict"],
            points(setup["arms"][1]["validation"]["mean"]),
            *(points(arm["test"]["mean"]) for arm in setup["arms"]),
            points(setup["differences"][0]["mean"], signed=True),
            span(setup["differences"][0]["interval"], signed=True),
        ]
        for setup in setups
    ]
    tests = (f"test: {arm['name']}" for arm in setups[0]["arms"])
    headers = ["setup", "verdict", "validation", *tests, "over the backbone", f"{1 - results['alpha']:.0%} interval"]
    headers, *rows = ([*row[:3], row[-2]] if narrow else row for row in (headers, *rows))
    return Table(headers, rows, 2)


def settings_table(settings: dict[str, Any]) -> Table:
    rows = [[name, " ".join(value) if isinstance(value, list) else str(value)] for name, value in settings.items()]
    return Table(["setting", "value"], rows, 2)

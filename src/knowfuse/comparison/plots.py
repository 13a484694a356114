"""A comparison's pictures."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from ..charts import drawing, shortened
from ..hub.compared import CANNOT_TELL
from .verdicts import GAINS, LOSSES

_VERDICT_COLOURS = {**dict.fromkeys(GAINS, "#009E73"), **dict.fromkeys(LOSSES, "#D55E00"), CANNOT_TELL: "#666666"}
_ARM_COLOURS = ("#444444", "#0072B2", "#E69F00", "#CC79A7", "#56B4E9", "#009E73", "#D55E00")


def draw_setup(setup: dict[str, Any], path: Path) -> None:
    """Left, each arm's seeds, mean and interval. Right, the paired differences."""
    arms, differences = setup["arms"], setup["differences"]
    with drawing(path, 10, 1.3 + 0.42 * max(len(arms), len(differences))) as figure:
        left, right = figure.subplots(1, 2)
        for at, (arm, colour) in enumerate(zip(arms, cycle(_ARM_COLOURS))):
            by_seed = 100 * np.array(arm["test"]["by_seed"])
            left.scatter(by_seed, np.full(len(by_seed), at + 0.22), 16, colour, alpha=0.5, linewidths=0)
            _draw_estimate(left, arm["test"], at, colour)
        for at, difference in enumerate(differences):
            _draw_estimate(right, difference, at, _VERDICT_COLOURS[difference["verdict"]])
        right.axvline(0, color="black", linewidth=0.8)
        _label_rows(left, [arm["name"] for arm in arms], f"{setup['score_title']} on the test set (small dots: seeds)")
        pairs = [f"{each['arm']} − {each['against']}" for each in differences]
        _label_rows(right, pairs, "difference in points (grey: cannot tell)")


def draw_setups(setups: Sequence[dict[str, Any]], path: Path) -> None:
    """Left, every arm's mean in each setup. Right, the judged arm's difference from the backbone."""
    with drawing(path, 10, 1.7 + 0.42 * len(setups)) as figure:
        left, right = figure.subplots(1, 2, sharey=True)
        for at, (arm, colour) in enumerate(zip(setups[0]["arms"], cycle(_ARM_COLOURS))):
            means = [100 * setup["arms"][at]["test"]["mean"] for setup in setups]
            # Each arm a little lower, so that ties do not hide one.
            rows = np.arange(len(setups)) + 0.4 * (at / (len(setups[0]["arms"]) - 1) - 0.5)
            left.plot(means, rows, "o:", color=colour, linewidth=1, label=shortened(arm["name"]))
        for at, setup in enumerate(setups):
            _draw_estimate(right, setup["differences"][0], at, _VERDICT_COLOURS[setup["verdict"]])
        right.axvline(0, color="black", linewidth=0.8)
        names, first = [setup["name"] for setup in setups], setups[0]["differences"][0]
        _label_rows(
            left, names, " or ".join(dict.fromkeys(setup["score_title"] for setup in setups)) + " on the test set"
        )
        _label_rows(right, names, shortened(f"{first['arm']} − backbone") + ", in points\n(grey: cannot tell)")
        figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)


def _draw_estimate(axes: Any, estimate: dict[str, Any], row: int, colour: str) -> None:
    if estimate["interval"]:
        axes.hlines(row, *(100 * end for end in estimate["interval"]), color=colour, linewidth=2)
    axes.plot(100 * estimate["mean"], row, "o", color=colour)


def _label_rows(axes: Any, names: list[str], measure: str) -> None:
    axes.set_yticks(range(len(names)), list(map(shortened, names)))
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=measure)
    axes.grid(axis="x", color="#E4E4E4")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)

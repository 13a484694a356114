"""Pictures of a report's figures. Users' text is drawn as it is, never as mathematics."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from .errors import InputError

SUFFIXES = (".png", ".svg", ".pdf")
GROUPS_DRAWN = 130
TOKENS_DRAWN = 70
LABEL_LENGTH = 45
_COLOURS = {"kept": "#0072B2", "merged": "#56B4E9", "discarded": "#D55E00"}
_OTHER_COLOUR = "#B8B8B8"
_CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Source Han Sans SC",
    "WenQuanYi Zen Hei",
    "PingFang SC",
    "Microsoft YaHei",
    "SimHei",
)


def check_chart_path(path: str | Path) -> None:
    if Path(path).suffix.lower() not in SUFFIXES or not Path(path).parent.is_dir():
        raise InputError(f"--chart: {path} must end in {', '.join(SUFFIXES)}, and be in a folder that exists")


def draw_groups(grouping: dict[str, Any], path: str | Path) -> None:
    """Entities per group, on a log scale, from a report's `grouping`."""
    groups = grouping["groups"][:GROUPS_DRAWN]
    with drawing(path, 9, 1.8 + 0.27 * len(groups)) as figure:
        axes = figure.subplots()
        for fate in dict.fromkeys(group["fate"] for group in groups):
            sizes = {at: group["entities"] for at, group in enumerate(groups) if group["fate"] == fate}
            bars = axes.barh(
                list(sizes), list(sizes.values()), color=_COLOURS.get(fate, _OTHER_COLOUR), label=fate, log=True
            )
            axes.bar_label(bars, fmt="{:,.0f}", padding=3, fontsize=8, bbox={"color": "white", "pad": 0.5})
        if threshold := grouping["threshold"]:
            axes.axvline(threshold, color="black", linestyle="--", linewidth=1, label=f"threshold ({threshold:,.0f})")
        axes.set_yticks(range(len(groups)), [shortened(group["name"]) for group in groups])
        axes.set(
            xlim=(0.8, 3 * max(threshold or 0, *(group["entities"] for group in groups))),
            ylim=(len(groups) - 0.4, -0.6),
        )
        axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
        axes.set_xlabel("entities (log scale)")
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_title(
            f"Partition by {grouping['partition']}: {len(grouping['adapters'])} adapters, with "
            f"{grouping['entities_kept']:.1%} of the entities and {grouping['triples_kept']:.1%} of the triples"
        )
        figure.legend(loc="outside lower center", ncols=5, frameon=False)


def draw_frequencies(
    counts: Mapping[str, int], exposures: Mapping[str, int], of_components: Mapping[str, int], path: str | Path
) -> None:
    """How often each character occurs, and how often its parts do, from the most frequent character down."""
    ranked = sorted(counts, key=counts.__getitem__, reverse=True)
    with drawing(path, 8, 4.5) as figure:
        axes = figure.subplots()
        ranks = range(1, len(ranked) + 1)
        dots = {"its parts": (exposures, "#D55E00"), "its parts without operators": (of_components, "#009E73")}
        for label, (values, colour) in dots.items():
            axes.scatter(ranks, [values[each] for each in ranked], 4, colour, alpha=0.5, linewidths=0, label=label)
        axes.plot(ranks, [counts[each] for each in ranked], color="#0072B2", label="the character itself")
        axes.set(yscale="log", xlabel="characters, by frequency", ylabel="occurrences (log scale)")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_title(f"How often training meets each of {len(ranked):,} Chinese characters")
        figure.legend(loc="outside lower center", ncols=3, frameon=False, markerscale=3)


def draw_fusion_weights(explanation: dict[str, Any], path: str | Path) -> None:
    """Heat maps of each group's weight, by token and by layer, from what the pipeline gives with `details`."""
    weights, groups = np.array(explanation["fusion_weights"]), explanation["groups"]
    tokens = explanation["tokens"][:TOKENS_DRAWN]
    by_token, by_layer = weights.mean(0)[: len(tokens)].T, weights.mean(1).T
    with drawing(path, 4.5 + 0.17 * (len(tokens) + len(weights)), 2.6 + 0.3 * len(groups)) as figure:
        left, right = figure.subplots(1, 2, sharey=True, width_ratios=[len(tokens), 1.3 * len(weights)])
        # Colours count from an even share, over a range wide enough that tiny differences look tiny.
        even = 1 / len(groups)
        reach = max(even / 4, np.abs(by_token - even).max(), np.abs(by_layer - even).max())
        scale = {"cmap": "RdBu", "norm": TwoSlopeNorm(even, max(0, even - reach), even + reach), "aspect": "auto"}
        left.imshow(by_token, **scale)
        figure.colorbar(right.imshow(by_layer, **scale), label="weight (white: even)")
        left.set_yticks(range(len(groups)), [f"{shortened(name)}  {mean:.2f}" for name, mean in groups.items()])
        left.set_xticks(range(len(tokens)), tokens, rotation=90, fontsize=8)
        shown = f"the first {len(tokens)} of {weights.shape[1]} tokens" if len(tokens) < weights.shape[1] else "tokens"
        left.set(xlabel=f"{shown}; mean over the layers", title=f"Answer: {shortened(explanation['answer'])}")
        right.set_xticks(range(len(weights)), map(str, range(1, len(weights) + 1)), fontsize=8)
        right.set_xlabel("layers; mean\nover all tokens")


@contextmanager
def drawing(path: str | Path, width: float, height: float) -> Iterator[Figure]:
    """A figure that is saved when the block ends."""
    check_chart_path(path)
    fonts = ["DejaVu Sans", *(font for font in _CHINESE_FONTS if font in get_font_names())]
    with matplotlib.rc_context({"text.parse_math": False, "font.family": fonts, "svg.fonttype": "none"}):
        figure = Figure((width, height), dpi=130, layout="constrained")
        yield figure
        figure.savefig(path)


def shortened(label: str) -> str:
    return label if len(label) <= LABEL_LENGTH else label[:LABEL_LENGTH] + "…"

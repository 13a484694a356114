"""The report, as Markdown and as one HTML page that needs nothing else. Users' text stays text in both."""

from __future__ import annotations

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..figures import points
from ..markdown import escaped, markdown_table
from .matching import about_matches
from .plots import draw_setup, draw_setups
from .tables import arms_table, costs_table, differences_table, settings_table, setups_table

MARKDOWN_FILE, HTML_FILE, PLOTS_FOLDER = "report.md", "report.html", "plots"
# By what the verdict is about.
TITLES = {"knowledge": "Did the knowledge help?", "checkpoint": "Is this checkpoint better than its backbone?"}
_RULES = {
    "knowledge": "The knowledge helped if it beats the backbone and every control, and hurt if it loses to the "
    "backbone.",
    "checkpoint": "A checkpoint is better if it beats the backbone and every control, and worse if it loses to the "
    "backbone. To judge the knowledge, give --method and leave out --infuse_once, so that each seed infuses anew.",
}

# Its kind, and what it shows: a heading, verdict, text, table or plot.
Block = tuple[str, Any]


def write_reports(results: dict[str, Any], folder: Path) -> None:
    plots = folder / PLOTS_FOLDER
    plots.mkdir(exist_ok=True)
    for earlier in plots.glob("setup*.svg"):
        earlier.unlink()
    blocks = list(_blocks(results, plots))
    title = TITLES[results["about"]]
    (folder / MARKDOWN_FILE).write_text("\n\n".join([f"# {title}", *map(_markdown, blocks)]) + "\n", encoding="utf-8")
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    pages.filters["embedded"] = lambda path: f"data:image/svg+xml;base64,{base64.b64encode(path.read_bytes()).decode()}"
    page = pages.get_template("report.html.jinja").render(title=title, verdict=results["verdict"], blocks=blocks)
    (folder / HTML_FILE).write_text(page, encoding="utf-8")


def _blocks(results: dict[str, Any], plots: Path) -> Iterator[Block]:
    setups, alpha = results["setups"], results["alpha"]
    yield "verdict", (results["verdict"], results["explanation"])
    if len(setups) > 1:
        draw_setups(setups, plots / "setups.svg")
        yield "table", setups_table(results)
        yield "plot", (plots / "setups.svg", "Each arm's score in each setup, and the differences from the backbone")
    for number, setup in enumerate(setups, 1):
        draw_setup(setup, plot := plots / f"setup-{number}.svg")
        yield "heading", setup["name"] or "Scores"
        if len(setups) > 1:
            yield "verdict", (setup["verdict"], setup["explanation"])
        yield "text", _about_the_task(setup, len(results["seeds"]))
        yield "plot", (plot, "Each arm's score by seed, and the paired differences with their intervals")
        yield from (("table", each) for each in (arms_table(setup, alpha), differences_table(setup, alpha)))
        yield "table", costs_table(setup)
        if setup["varied"]:
            yield "table", settings_table(setup["varied"])
    yield "heading", "How to read this"
    yield from (("text", paragraph) for paragraph in _method(results))
    yield "heading", "Settings"
    shared = {name: value for name, value in setups[0]["settings"].items() if name not in setups[0]["varied"]}
    commits = {f"commit of the {name}": commit for name, commit in results["revisions"].items()}
    yield "table", settings_table({"method": results["method"] or "-", **shared, **commits, **results["environment"]})


def _about_the_task(setup: dict[str, Any], seeds: int) -> str:
    data = setup["data"]
    sentences = [
        f"The task is {setup['task']}, on {setup['backbone']}, over {seeds} seed{'s' * (seeds > 1)}.",
        *(f"{name.capitalize()}: {split['used']:,} rows of {split['name']}." for name, split in data.items()),
        *(f"Not scored: {count:,} ({reason})." for reason, count in data["test"]["skipped"].items()),
    ]
    if missed := data["test"].get("out_of_reach"):
        sentences.append(f"Scored as missed, since training lacks them: {missed:,} of the test set's labels.")
    if setup["majority"] is not None:
        sentences.append(f"Always giving the most common label scores {points(setup['majority'])}.")
    if setup["match_rate"] is not None:
        sentences.append(about_matches(setup["match_rate"]))
    return " ".join(sentences)


def _method(results: dict[str, Any]) -> Iterator[str]:
    seeds = ", ".join(map(str, results["seeds"]))
    yield (
        f"Every arm was fine-tuned with the seeds {seeds}. Validation chose each run's epoch, and the test set was "
        "scored once per run."
    )
    yield (
        "Intervals count both kinds of chance: other seeds, and other test rows. The arms share their rows, so a "
        "difference can be sure although the arms' own intervals overlap."
    )
    yield (
        f"The p-values are corrected for all {results['tests']} tests by Holm's method; the intervals are not. A "
        f"difference counts if its corrected p is under {results['alpha']:g}. {_RULES[results['about']]}"
    )


def _markdown(block: Block) -> str:
    kind, content = block
    if kind == "table":
        return markdown_table(*content)
    if kind == "plot":
        return f"![{content[1]}]({PLOTS_FOLDER}/{content[0].name})"
    if kind == "verdict":
        return f"**{content[0].capitalize()}.** {escaped(content[1])}"
    return "## " * (kind == "heading") + escaped(content)

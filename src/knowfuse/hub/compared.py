"""The part of a comparison that is about one checkpoint."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..figures import points, span
from ..training.loading import model_digest
from ..training.output import COMPARISON_FILE
from .saved import Saved, read_report

HELPED, HURT, CANNOT_TELL = "helped", "hurt", "cannot tell"
# Infusions of one knowledge differ by chance, and fine-tuning one of them again and again does not show by how much.
FOR_A_CHECKPOINT = {HELPED: "better checkpoint", HURT: "worse checkpoint"}
ONE_CHECKPOINT = "This is about one checkpoint, and not about its knowledge: another infusion may differ."


@dataclass
class Compared:
    """`arm` stands for the checkpoint. Unless `is_itself`, that arm was infused anew from the same knowledge."""

    results: dict[str, Any]
    setups: list[dict[str, Any]]
    arm: str
    is_itself: bool

    @property
    def is_of_another_checkpoint(self) -> bool:
        """One infusion says nothing about another of the same knowledge."""
        return self.results["infuse_once"] and not self.is_itself

    def finding(self, setup: dict[str, Any]) -> tuple[str, str]:
        """The verdict and its explanation. A finished checkpoint gets its own, and not that of the infused arm."""
        subject = setup["arms"][1]
        own = next(arm for arm in setup["arms"] if arm["name"] == self.arm)
        if own["checkpoint_digest"] and own is not subject:
            return self._about_checkpoint(setup, own["name"], None)
        # Format 1 said "helped" and "hurt" of a single checkpoint too.
        if self.results["format_version"] == 1 and (self.results["infuse_once"] or subject["checkpoint_digest"]):
            return self._about_checkpoint(setup, subject["name"], setup["verdict"])
        return setup["verdict"], setup["explanation"]

    def _about_checkpoint(self, setup: dict[str, Any], arm: str, verdict: str | None) -> tuple[str, str]:
        difference = next(each for each in setup["differences"] if each["arm"] == arm)
        verdict = verdict or difference["verdict"]
        within = f" ({1 - self.results['alpha']:.0%} interval: {span(difference['interval'], signed=True)})"
        explanation = (
            f"The checkpoint of the arm '{arm}' differs from the backbone by {points(difference['mean'], signed=True)} "
            f"points{within if difference['interval'] else ''}, by {setup['score_title']}. {ONE_CHECKPOINT}"
        )
        return FOR_A_CHECKPOINT.get(verdict, verdict), explanation


def read_comparison(path: Path, saved: Saved) -> Compared:
    file = path / COMPARISON_FILE if path.is_dir() else path
    if "setups" not in (results := read_report(file)):
        raise InputError(f"--comparison: {file} is not what `knowfuse compare` writes")
    if compared := part_about(saved, results, file.parent):
        return compared
    raise InputError(
        f"--comparison: {path} is about neither this model nor one with its method, backbone and knowledge"
    )


def part_about(saved: Saved, results: dict[str, Any], folder: Path) -> Compared | None:
    """`folder` is the comparison's."""
    own = saved.folder.resolve()
    pairs = [(setup, arm) for setup in results["setups"] for arm in setup["arms"]]
    digest = model_digest(str(own)) if any(arm["checkpoint_digest"] for _, arm in pairs) else ""

    def is_itself(setup: dict[str, Any], arm: dict[str, Any]) -> bool:
        jobs = [job for run in arm["runs"] for job in (run, run["infusion"]) if job]
        return arm["checkpoint_digest"] == digest or any((folder / job["folder"]).resolve() == own for job in jobs)

    def is_alike(setup: dict[str, Any], arm: dict[str, Any]) -> bool:
        if not (arm["name"] == "infused" and saved.infusions) or saved.infusions[-1]["control"]:
            return False
        ours, theirs = saved.infusions[-1], arm["runs"][0]["infusion"]
        return (ours["method"], ours["backbone"], ours["digest"]) == (
            results["method"],
            setup["backbone"],
            theirs["digest"],
        )

    for matches in (is_itself, is_alike):
        if found := [(setup, arm["name"]) for setup, arm in pairs if matches(setup, arm)]:
            name = found[0][1]
            return Compared(results, [setup for setup, arm in found if arm == name], name, matches is is_itself)
    return None

"""The part of a comparison that is about one checkpoint."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..training.loading import model_digest
from ..training.output import COMPARISON_FILE
from .saved import Saved, read_report


@dataclass
class Compared:
    """`arm` stands for the checkpoint. Unless `is_itself`, that arm was infused anew from the same knowledge."""

    results: dict[str, Any]
    setups: list[dict[str, Any]]
    arm: str
    is_itself: bool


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

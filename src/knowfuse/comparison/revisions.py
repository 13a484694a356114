"""The commit that each Hub revision stood for when a comparison began. It keeps to those, also when it resumes."""

from __future__ import annotations

from pathlib import Path

import torch.distributed

from ..errors import InputError
from ..hub.saved import read_json
from ..training.output import write_json

REVISIONS_FILE = "revisions.json"


def recorded_revisions(folder: Path) -> dict[str, str]:
    """As `hub_cache.pinned` takes them."""
    file = folder / REVISIONS_FILE
    return read_json(file) if file.exists() else {}


def record_revisions(folder: Path, commits: dict[str, str]) -> None:
    if commits != recorded_revisions(folder):
        write_json(folder / REVISIONS_FILE, commits)


def check_processes_agree(commits: dict[str, str]) -> None:
    if not torch.distributed.is_initialized():
        return
    everyones = [commits] * torch.distributed.get_world_size()
    torch.distributed.all_gather_object(everyones, commits)
    if any(theirs != commits for theirs in everyones):
        raise InputError("a repository on the Hub changed while the processes started; run the command again")

"""Files of a Hub repository, as a folder in the client's cache."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from .errors import InputError
from .hub_errors import hub_errors

QUIET_SECONDS = 2
_COMMITS: ContextVar[dict[str, str] | None] = ContextVar("commits", default=None)


@contextmanager
def pinned(commits: dict[str, str]) -> Iterator[None]:
    """Within it each revision is resolved once. `commits` has them by "kind owner/name@revision", and gains others."""
    token = _COMMITS.set(commits)
    try:
        yield
    finally:
        _COMMITS.reset(token)


def snapshot(repo: str, kind: str, revision: str | None, patterns: list[str], ignored: list[str] | None = None) -> Path:
    """Download the files that match, unless they are there. The folder is named by its commit.

    Where the Hub cannot be reached, it is the commit that the revision last stood for.
    """
    # Imported here to keep local files quick to start.
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import filter_repo_objects, tqdm

    started = time.monotonic()

    class OnlyIfSlow(tqdm):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **{**kwargs, "leave": False, "delay": QUIET_SECONDS})

        def display(self, *args: Any, **kwargs: Any) -> bool:
            return time.monotonic() > started + QUIET_SECONDS and super().display(*args, **kwargs)

    name = f"{repo}@{revision}" if revision else repo
    commits = _COMMITS.get()
    key = f"{kind} {repo}@{revision or 'main'}"
    if commits is not None:
        revision = commits.get(key, revision)
    settings: dict[str, Any] = {"allow_patterns": patterns, "ignore_patterns": ignored}
    with hub_errors(f"{name}: no such file or folder, not in the cache, and not to be had from the Hub"):
        folder = Path(snapshot_download(repo, repo_type=kind, revision=revision, tqdm_class=OnlyIfSlow, **settings))
    if commits is not None and revision != folder.name:
        commits[key] = folder.name
    # Cut off from the Hub, the client may return what an interrupted download left.
    for file in filter_repo_objects(files_of(repo, kind, folder), **settings):
        if not (folder / file).exists():
            raise InputError(f"{name}: the cache lacks {file}, and the Hub is out of reach or HF_HUB_OFFLINE is set")
    return folder


def files_of(repo: str, kind: str, folder: Path) -> list[str]:
    """All files of the snapshot's commit or, if the Hub never told us, those that the cache has."""
    from huggingface_hub import HfApi, constants

    listing = Path(constants.HF_ASSETS_CACHE, "knowfuse", f"{folder.name}.json")
    with suppress(OSError, ValueError):
        return json.loads(listing.read_bytes())
    try:
        with hub_errors(repo):
            info: Any = HfApi().repo_info(repo, repo_type=kind, revision=folder.name)
    except InputError:
        return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
    names = sorted(each.rfilename for each in info.siblings or ())
    with suppress(OSError):
        listing.parent.mkdir(parents=True, exist_ok=True)
        listing.write_text(json.dumps(names))
    return names

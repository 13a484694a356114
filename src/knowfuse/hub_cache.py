"""Files of a Hub repository, as a folder in the client's cache."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

from .hub_errors import hub_errors

QUIET_SECONDS = 2


def snapshot(repo: str, kind: str, revision: str | None, patterns: list[str] | None, **settings: Any) -> Path:
    """Download the files that match, unless they are there. The folder is named by its commit.

    Where the Hub cannot be reached, it is the commit that the revision last stood for.
    """
    # Imported here to keep local files quick to start.
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import tqdm

    started = time.monotonic()

    class OnlyIfSlow(tqdm):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            super().__init__(*args, **{**kwargs, "leave": False, "delay": QUIET_SECONDS})

        def display(self, *args: Any, **kwargs: Any) -> bool:
            return time.monotonic() > started + QUIET_SECONDS and super().display(*args, **kwargs)

    settings |= {"repo_type": kind, "revision": revision, "allow_patterns": patterns, "tqdm_class": OnlyIfSlow}
    with hub_errors(f"{repo}: no such file or folder, not in the cache, and not to be had from the Hub"):
        return Path(snapshot_download(repo, **settings))

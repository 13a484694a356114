"""The output folder while a run is under way: one run at a time, and only the same job goes on in it."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..faults import explaining_faults
from .locking import LOCK_FILE, locked
from .output import check_output_dir, write_json

UNFINISHED_FOLDER = "unfinished"
_JOB_FILE = "job.json"


def is_unfinished(output_dir: str | Path) -> bool:
    """Also a folder that a run was killed in before it could say what it was."""
    folder = Path(output_dir, UNFINISHED_FOLDER)
    if not folder.is_dir() or (folder / _JOB_FILE).exists():
        return folder.is_dir()
    entries = {entry.name for entry in (*folder.glob("*"), *folder.parent.glob("[!.]*"))}
    return entries <= {UNFINISHED_FOLDER, f".{_JOB_FILE}.partial"}


class Workspace:
    """`unfinished/` has the job and the progress, and goes as a run's last act. Only `is_main` writes.

    The lock is beside that folder, since Windows renames none with an open file in it.
    """

    def __init__(self, output_dir: str | Path, is_main: bool) -> None:
        self.output_dir, self.is_main = Path(output_dir), is_main
        self.folder = self.output_dir / UNFINISHED_FOLDER
        self.job: dict[str, Any] = {}
        self.is_held = False
        self._discarded = self.output_dir / f".{UNFINISHED_FOLDER}"
        if is_main:
            self._check_folder()

    def claim_for(self, settings: Mapping[str, Any], inputs: Mapping[str, str]) -> None:
        """`inputs` are digests. Raises `InputError` if the folder has the progress of another job."""
        self.job = json.loads(json.dumps({"inputs": inputs, "settings": settings}, default=str))
        if self.is_main and self._has_progress() and (differences := list(self._differences())):
            raise InputError(
                f"{self.output_dir}: holds an unfinished run with {'; '.join(differences)}. Repeat its command, or "
                "choose a new folder"
            )

    @contextmanager
    def held(self, to_the_end: bool = False) -> Iterator[None]:
        """With `to_the_end`, the run is finished once this ends without an error, unless it is within another."""
        was_held, self.is_held = self.is_held, True
        try:
            with explaining_faults(), self._alone(to_the_end) if self.is_main and not was_held else nullcontext():
                yield
        finally:
            self.is_held = was_held

    @contextmanager
    def _alone(self, to_the_end: bool) -> Iterator[None]:
        self._check_folder()
        with self._lock():
            # Another run may have finished in between.
            self._refuse_other_work()
            self.claim_for(**self.job)
            self.folder.mkdir(exist_ok=True)
            try:
                write_json(self.folder / _JOB_FILE, self.job)
                yield
            except BaseException:
                if not self._has_progress():
                    self._remove()
                raise
            if to_the_end:
                self._remove()

    def _check_folder(self) -> None:
        """Creates nothing. A lock that nobody holds is that of a run which was killed, maybe in its last act."""
        if (self.output_dir / LOCK_FILE).exists():
            with self._lock():
                shutil.rmtree(self._discarded, ignore_errors=True)
        self._refuse_other_work()

    def _refuse_other_work(self) -> None:
        if not is_unfinished(self.output_dir):
            check_output_dir(self.output_dir)

    def _lock(self) -> AbstractContextManager[None]:
        return locked(self.output_dir / LOCK_FILE, self.output_dir)

    def _has_progress(self) -> bool:
        entries = {*self.output_dir.glob("[!.]*"), *self.folder.glob("[!.]*")} - {self.folder}
        return self.folder / _JOB_FILE in entries and len(entries) > 1

    def _differences(self) -> Iterator[str]:
        try:
            begun = json.loads((self.folder / _JOB_FILE).read_bytes())
        except ValueError as error:
            raise InputError(f"{self.folder}: {_JOB_FILE} is damaged; choose a new folder") from error
        names = dict.fromkeys([*self.job["inputs"], *begun["inputs"]])
        inputs = [f"another {name}" for name in names if begun["inputs"].get(name) != self.job["inputs"].get(name)]
        yield from inputs
        # Defaults follow from the inputs, so with other inputs their differences would only mislead.
        for name, value in () if inputs else self.job["settings"].items():
            if begun["settings"].get(name, value) != value:
                yield f"{name} {begun['settings'][name]}, not {value}"

    def _remove(self) -> None:
        """In one step, so that no half of it is left to be misread."""
        shutil.rmtree(self._discarded, ignore_errors=True)
        shutil.rmtree(self.folder.rename(self._discarded), ignore_errors=True)

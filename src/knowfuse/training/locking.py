"""One writer at a time for each output, so that none is lost or mixed with another."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import InputError

LOCK_FILE = ".knowfuse.lock"


@contextmanager
def locked(lock_file: Path, output: str | Path) -> Iterator[None]:
    """Raises `InputError` if another has this lock on `output`. Leaves no file, and no folder that it made for one."""
    made = [folder for folder in lock_file.absolute().parents if not folder.exists()]
    with ExitStack() as held:
        held.callback(_remove_if_empty, made)
        try:
            held.enter_context(FileLock(lock_file, blocking=False))
        except Timeout as error:
            raise InputError(f"{output}: another run is writing there; stop it, or choose another output") from error
        # While it is held: afterwards it might be the next writer's. filelock drops a lock on a deleted file.
        held.callback(_delete_open, lock_file)
        yield


def _delete_open(lock_file: Path) -> None:
    # Windows deletes no open file. There filelock does it on release, which fails if the next writer has it open.
    with suppress(PermissionError):
        lock_file.unlink(missing_ok=True)


def _remove_if_empty(folders: list[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()

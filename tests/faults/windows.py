"""A stand-in for Windows' rule that a file which is open or mapped cannot be renamed, replaced or deleted."""

import errno
import os
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest import mock

from filelock import FileLock

_DESCRIPTORS, _MAPS = Path("/proc/self/fd"), Path("/proc/self/maps")
IS_AVAILABLE = _MAPS.exists()


@contextmanager
def as_on_windows(root):
    """For what this process has open below `root`. Nor can a folder be renamed that has such a file in it."""
    release = FileLock._release

    def release_and_delete(lock):
        # As filelock does there.
        release(lock)
        with suppress(OSError):
            Path(lock.lock_file).unlink()

    with ExitStack() as stack:
        for name in ("rename", "replace", "unlink", "remove"):
            stack.enter_context(mock.patch.object(os, name, _refusing(getattr(os, name), root.resolve())))
        stack.enter_context(mock.patch.object(FileLock, "_release", release_and_delete))
        stack.enter_context(mock.patch.object(tempfile, "TemporaryFile", _with_a_name))
        yield


def _with_a_name(**settings):
    """There it keeps its name until it is closed."""
    return tempfile.NamedTemporaryFile(**settings)


def _refusing(function, root):
    def refusing(*paths, dir_fd=None):
        folder = Path() if dir_fd is None else (_DESCRIPTORS / str(dir_fd)).resolve()
        in_use = [each for each in _in_use() if each.is_relative_to(root)]
        for path in paths:
            whole = (folder / path).resolve()
            if any(each.is_relative_to(whole) for each in in_use):
                raise PermissionError(errno.EACCES, "it is being used by a process", str(path))
        return function(*paths, **({} if dir_fd is None else {"dir_fd": dir_fd}))

    return refusing


def _in_use():
    mapped = {line.split(maxsplit=5)[-1] for line in _MAPS.read_text().splitlines()}
    opened = {each.resolve() for each in _DESCRIPTORS.iterdir()}
    return {*map(Path, mapped), *filter(Path.is_file, opened)}

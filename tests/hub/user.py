"""A user of the stand-in Hub. The client reads `HF_ENDPOINT` when it is imported, so it gets its own process."""

import os
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple
from unittest import mock


class Done(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def error(self):
        assert self.status == 2, self.out + self.err
        assert "Traceback" not in self.err
        return self.err.splitlines()[-1]

    def ok(self):
        assert self.status == 0, self.out + self.err
        return self


class User:
    """One process serves many calls, since importing torch takes longer than most of them."""

    def __init__(self, hub, home, **variables):
        self.home, self.variables = home, {**hub.environment(home), "COLUMNS": "200", **variables}
        self.process = ProcessPoolExecutor(1, get_context("spawn"), _start, (self.variables,))

    def call(self, function, *args, **kwargs):
        return self.process.submit(function, *args, **kwargs).result(timeout=600)

    def knowfuse(self, *argv, check_as_stranger=False, **variables):
        """That check takes a new process, so only the tests that are about it ask for it."""
        return self.call(run_knowfuse, list(map(str, argv)), check_as_stranger, variables)

    def empty_cache(self):
        shutil.rmtree(self.home / "hub", ignore_errors=True)


def _start(variables):
    os.environ.update(variables)
    # The parent's folder of checkpoints' code would hide this user's.
    sys.path[:] = [each for each in sys.path if not Path(each, "transformers_modules").exists()]
    from huggingface_hub.utils import _http

    # The client tries again several times, and need not wait in between.
    _http.time = mock.Mock(wraps=_http.time, sleep=lambda seconds: None)


def run_knowfuse(argv, check_as_stranger=False, variables=()):
    from knowfuse.cli import main

    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, variables))
        if not check_as_stranger:
            stack.enter_context(mock.patch("knowfuse.hub.publishing.check_as_stranger"))
        out, err = (stack.enter_context(_captured(stream)) for stream in (sys.stdout, sys.stderr))
        return Done(main(argv), out(), err())


@contextmanager
def _captured(stream):
    with tempfile.TemporaryDirectory() as folder, Path(folder, "text").open("wb") as file:
        before = os.dup(stream.fileno())
        os.dup2(file.fileno(), stream.fileno())
        try:
            yield lambda: stream.flush() or Path(file.name).read_text(encoding="utf-8")
        finally:
            stream.flush()
            os.dup2(before, stream.fileno())
            os.close(before)

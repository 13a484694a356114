"""A data loader's workers outlive a signal to the whole process group, so that training can save and stop."""

from __future__ import annotations

import ctypes
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import FrameType

from accelerate.data_loader import DataLoaderAdapter


class WorkerShield:
    """Ctrl-C, a scheduler and `kill -- -GROUP` signal the workers too, and torch takes a worker's end for a crash."""

    def __init__(self) -> None:
        self._is_up = multiprocessing.RawValue(ctypes.c_bool, False)

    def cover(self, loader: DataLoaderAdapter) -> None:
        loader.base_dataloader.worker_init_fn = partial(_start_worker, self._is_up, loader.worker_init_fn)

    @contextmanager
    def raised(self) -> Iterator[None]:
        """Afterwards a signal ends a worker again, since that is how Python ends those left at its exit."""
        self._is_up.value = True
        try:
            yield
        finally:
            self._is_up.value = False


def _start_worker(is_up: ctypes.c_bool, start: Callable[[int], None], worker: int) -> None:
    def end_unless_shielded(number: int, frame: FrameType | None) -> None:
        if not is_up.value:
            os._exit(0)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, end_unless_shielded)
    start(worker)

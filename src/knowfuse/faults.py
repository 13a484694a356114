"""Faults of the machine, as messages that say what to do."""

from __future__ import annotations

import errno
import os
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
_NO_MEMORY = re.compile("out of memory|can't allocate memory|cannot allocate memory|bad_alloc", re.IGNORECASE)
# How libraries that are written in Rust pass on the system's error.
_OS_ERROR = re.compile(r"os error (\d+)")


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended a run, after it saved its progress."""

    def __init__(self, number: int, step: int) -> None:
        super().__init__(f"stopped by {signal.Signals(number).name} after step {step:,}; the same command resumes")
        self.exit_status = 128 + number


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and bool(_NO_MEMORY.search(str(error))))


@contextmanager
def explaining_faults() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if is_out_of_memory(error):
            raise InputError(
                "out of memory. For training, lower --per_device_train_batch_size and raise "
                "--gradient_accumulation_steps to match, or add --gradient_checkpointing; for scoring, lower "
                "--per_device_eval_batch_size. Shorter inputs help too"
            ) from error
        named = _OS_ERROR.search(str(error))
        if (number := int(named[1]) if named else getattr(error, "errno", None)) in _NO_ROOM:
            raise InputError(
                f"cannot write to the disk: {os.strerror(number)}. What was saved before is whole; make room, "
                "and repeat the command"
            ) from error
        raise

"""Settings of the whole process, which are a command's to make and not a library's."""

from __future__ import annotations

import logging
import os

import psutil
import torch
import transformers
from huggingface_hub.utils import are_progress_bars_disabled, enable_progress_bars


def quiet_libraries() -> None:
    """Our own log lines stay. The bars for loading and writing weights go, but not those for downloads."""
    if not are_progress_bars_disabled():
        transformers.logging.disable_progress_bar()
        enable_progress_bars()
    logger = logging.getLogger("knowfuse")
    if not logger.handlers:
        logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.WARNING)


def use_all_cores(args: transformers.TrainingArguments) -> None:
    """`accelerate launch` leaves each process one thread. That suits a GPU, and wastes all other cores without one."""
    is_launched = "ACCELERATE_DYNAMO_BACKEND" in os.environ
    if is_launched and args.device.type == "cpu" and args.world_size == 1 and torch.get_num_threads() == 1:
        allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        torch.set_num_threads(min(psutil.cpu_count(logical=False) or 1, allowed or 1))

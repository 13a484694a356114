"""What tells one run from another. Files count by their content, and not by their names or dates."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils import cached_file

from .. import __version__
from ..errors import InputError
from ..training.arguments import Arguments
from ..training.loading import loading, read_config

LENGTH = 16
_BLOCK = 1 << 20
# Settings with no bearing on a score. Precision has its own entry.
_INERT = ("output_dir", "run_name", "local_rank", "disable_tqdm", "report_to", "log", "hub_", "dataloader_", "bf16")


def fingerprint(args: Arguments, *inputs: Any) -> str:
    """Of every setting, given or default, of the libraries' versions, and of `inputs`."""
    settings = {
        name: file_digest(Path(value).expanduser()) if value and name.endswith("_file") else value
        for name, value in args.to_dict().items()
        if not name.startswith(_INERT)
    }
    is_bf16 = bool(args.bf16 or os.environ.get("ACCELERATE_MIXED_PRECISION") == "bf16")
    machine = [is_bf16, args.world_size, args.n_gpu, __version__, transformers.__version__, str(torch.__version__)]
    text = json.dumps([settings, args.has_default_warmup, machine, inputs], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:LENGTH]


def model_digest(name: str) -> str:
    """A folder's files, or a Hub model's commit."""
    read_config(name)
    if Path(name).is_dir():
        return " ".join(f"{file.name} {file_digest(file)}" for file in sorted(Path(name).iterdir()) if file.is_file())
    with loading(name):
        return Path(cached_file(name, "config.json")).parent.name


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file:
            while block := file.read(_BLOCK):
                digest.update(block)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    return digest.hexdigest()

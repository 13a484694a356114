"""What tells one run from another. Files count by their content, and not by their names or dates."""

from __future__ import annotations

import hashlib
import json
import os
from typing import Any

import torch
import transformers

from .. import __version__
from ..knowledge.hub_data import local_file
from ..training.arguments import Arguments
from ..training.output import file_digest

LENGTH = 16
# Settings with no bearing on a score. Precision has its own entry.
_INERT = ("output_dir", "run_name", "local_rank", "disable_tqdm", "report_to", "log", "hub_", "dataloader_", "bf16")


def fingerprint(args: Arguments, *inputs: Any) -> str:
    """Of every setting, given or default, of the libraries' versions, and of `inputs`."""
    settings = {
        name: file_digest(local_file(value)) if value and name.endswith("_file") else value
        for name, value in args.to_dict().items()
        if not name.startswith(_INERT)
    }
    is_bf16 = bool(args.bf16 or os.environ.get("ACCELERATE_MIXED_PRECISION") == "bf16")
    machine = [is_bf16, args.world_size, args.n_gpu, __version__, transformers.__version__, str(torch.__version__)]
    text = json.dumps([settings, args.has_default_warmup, machine, inputs], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:LENGTH]

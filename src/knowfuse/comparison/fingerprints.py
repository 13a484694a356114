"""What tells one run from another. Files count by their content, and not by their names or dates."""

from __future__ import annotations

import hashlib
import json
from typing import Any

import torch
import transformers

from .. import __version__
from ..training.arguments import Arguments

LENGTH = 16


def fingerprint(args: Arguments, *inputs: Any) -> str:
    """Of every setting, given or default, of the libraries' versions, and of `inputs`."""
    settings = [
        args.bearing_on_weights(),
        args.per_device_train_batch_size,
        args.gradient_accumulation_steps,
        args.fp16,
        args.tf32,
        getattr(args, "knowledge_license", None),
    ]
    machine = [args.bf16, args.world_size, args.n_gpu, __version__, transformers.__version__, str(torch.__version__)]
    text = json.dumps([settings, machine, inputs], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:LENGTH]

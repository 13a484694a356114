"""A run's progress as one safetensors file, which is there whole or not at all. `Trainer`'s own has pickles."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from ..errors import InputError
from .output import whole_file

_REST, _TENSOR = "rest", "__tensor__"


def save_progress(path: Path, progress: dict[str, Any]) -> None:
    """`progress` is anything that JSON takes, with tensors anywhere in it."""
    tensors: dict[str, torch.Tensor] = {}

    def set_aside(tensor: torch.Tensor) -> dict[str, str]:
        tensors[name := str(len(tensors))] = tensor.detach().cpu().contiguous()
        return {_TENSOR: name}

    rest = bytearray(json.dumps(progress, default=set_aside).encode())
    with whole_file(path) as partial:
        save_file({**tensors, _REST: torch.frombuffer(rest, dtype=torch.uint8)}, partial)


def load_progress(path: Path) -> dict[str, Any]:
    def restore(each: dict[str, Any]) -> Any:
        # A copy, since the file is replaced while training goes on.
        return tensors[each[_TENSOR]].clone() if _TENSOR in each else each

    try:
        tensors = load_file(path)
        return json.loads(tensors[_REST].numpy().tobytes(), object_hook=restore)
    except (SafetensorError, KeyError, ValueError) as error:
        raise InputError(f"{path}: is damaged ({error}); delete it, and this training starts over") from error

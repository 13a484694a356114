"""A safetensors file with `vectors`, and `keys` as the bytes of a JSON list: its header holds at most 100 MB."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from ...errors import InputError
from ..table import Vectors


def write_tensors(vectors: Vectors, path: Path) -> None:
    save_tensors({"vectors": vectors.matrix, "keys": as_bytes(vectors.keys)}, path)


def read_tensors(path: Path) -> Vectors:
    tensors = load_tensors(path, "vectors", "keys")
    vectors = Vectors.checked(json.loads(tensors["keys"].tobytes()), tensors["vectors"], path.name)
    return replace(vectors, file_format="safetensors")


def as_bytes(value: object) -> np.ndarray:
    return np.frombuffer(json.dumps(value, ensure_ascii=False).encode(), np.uint8)


def save_tensors(tensors: dict[str, np.ndarray], path: Path) -> None:
    # Made first, since the library makes files that only their owner can read.
    path.touch()
    mode = path.stat().st_mode
    save_file({name: np.ascontiguousarray(each) for name, each in tensors.items()}, path)
    path.chmod(mode)


def load_tensors(path: Path, *needed: str) -> dict[str, np.ndarray]:
    try:
        tensors = load_file(path)
    except (SafetensorError, OSError, TypeError) as error:
        raise InputError(f"{path.name}: cannot be read: {error}") from error
    if missing := [name for name in needed if name not in tensors]:
        raise InputError(f"{path.name}: has no tensor {missing[0]!r}; for a static model, name its folder")
    return tensors

"""Loading a checkpoint as someone without knowfuse would."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from safetensors.torch import load

from ..errors import InputError
from . import outputs

TOLERANCE = 1e-4
_WITHOUT_KNOWFUSE = (
    "import runpy, sys; sys.modules['knowfuse'] = None; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
)


def check_as_stranger(
    folder: Path, auto_class: str, expected: dict[str, torch.Tensor], name: str, *more_texts: str
) -> None:
    """Raises `InputError` unless the folder alone gives these outputs. `name` is what the user calls it."""
    if not expected["outputs"].isfinite().all():
        raise InputError(f"{name}: the model's outputs are not finite, so nothing was published")
    with tempfile.TemporaryDirectory() as scratch:
        # With no network and an empty cache, the only code that can run is the folder's.
        environment = {key: value for key, value in os.environ.items() if not key.startswith(("HF_", "TRANSFORMERS_"))}
        environment |= {"HF_HOME": scratch, "HF_HUB_CACHE": scratch, "HF_HUB_OFFLINE": "1", "PYTHONIOENCODING": "utf-8"}
        file = Path(scratch, "outputs.safetensors")
        command = [sys.executable, "-c", _WITHOUT_KNOWFUSE, outputs.__file__, str(folder), auto_class, str(file)]
        command += more_texts
        done = subprocess.run(
            command, cwd=scratch, env=environment, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
        )
        if done.returncode:
            cause = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
            raise InputError(f"{name}: does not load without knowfuse, so nothing was published: {cause}")
        # Read and not mapped, or Windows could not delete it.
        for key, theirs in load(file.read_bytes()).items():
            if theirs.shape != expected[key].shape or not _is_close(theirs, expected[key]):
                raise InputError(f"{name}: gives other {key} without knowfuse, so nothing was published")


def _is_close(theirs: torch.Tensor, ours: torch.Tensor) -> bool:
    return torch.allclose(theirs, ours, TOLERANCE, TOLERANCE) if ours.is_floating_point() else torch.equal(theirs, ours)

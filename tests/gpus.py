"""A pytest plugin: tests run on the CPU on any machine, and those marked `gpu` in a session of their own.

A process cannot give a GPU back, or find one later. So a session hides the GPUs before torch looks for them, from
itself and from every process that it starts. `pytest --gpu` leaves them in sight, and runs only the marked tests.
"""

import json
import os
import subprocess
import sys

import pytest

VISIBLE = "CUDA_VISIBLE_DEVICES"
# What that variable was. A worker of xdist inherits both.
_BEFORE = "KNOWFUSE_GPUS_BEFORE_HIDING"


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="run the tests that are marked gpu, and no others")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a GPU, so it runs in a session of its own")
    before = json.loads(os.environ.setdefault(_BEFORE, json.dumps(os.environ.get(VISIBLE))))
    # With several in sight, `Trainer` would use them all.
    first = "0" if before is None else before.partition(",")[0]
    os.environ[VISIBLE] = first if config.getoption("gpu") else ""


def pytest_collection_modifyitems(config, items):
    is_wanted = {item: bool(item.get_closest_marker("gpu")) == config.getoption("gpu") for item in items}
    config.hook.pytest_deselected(items=[item for item in items if not is_wanted[item]])
    items[:] = [item for item in items if is_wanted[item]]


def run_pytest(*arguments, folder):
    """Another session, which knows nothing of this one's workers."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    command = [sys.executable, "-m", "pytest", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def has_gpu():
    """As the machine was before this session hid them."""
    import torch

    if not torch.backends.cuda.is_built():
        return False
    environment = {key: value for key, value in os.environ.items() if key != VISIBLE}
    before = json.loads(os.environ[_BEFORE])
    environment |= {} if before is None else {VISIBLE: before}
    code = "import sys, torch; sys.exit(not torch.cuda.is_available())"
    return subprocess.run([sys.executable, "-c", code], env=environment).returncode == 0

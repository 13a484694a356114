"""Which tests see a GPU."""

import os
from pathlib import Path

import pytest
import torch

from tests import gpus

ROOT = Path(__file__).parents[1]
SESSION = """
import subprocess, sys, pytest
from tests import gpus

def show(kind):
    code = f"import os; print('{kind} sees', repr(os.environ['CUDA_VISIBLE_DEVICES']))"
    subprocess.run([sys.executable, "-c", code], check=True)

def test_plain():
    show("plain")

@pytest.mark.gpu
def test_marked():
    show("marked")

def test_second_session():
    print(gpus.run_pytest(*FLAGS, "--gpu", folder=".").stdout)
"""


def test_the_tests_for_a_gpu_pass_on_it(request):
    if not gpus.has_gpu():
        pytest.skip("needs a GPU")
    done = gpus.run_pytest("--gpu", "-m", request.config.getoption("markexpr"), folder=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr


def test_this_session_has_none():
    assert (os.environ[gpus.VISIBLE], torch.cuda.device_count()) == ("", 0)


@pytest.mark.any_version
@pytest.mark.parametrize(("given", "for_marked"), [(None, "0"), ("2,3", "2")])
def test_only_marked_tests_and_their_processes_see_the_users_gpu(given, for_marked, tmp_path):
    flags = ["-s", "-p", "tests.gpus"]
    (tmp_path / "test_it.py").write_text(f"FLAGS = {flags}{SESSION}")
    os.environ.pop(gpus._BEFORE)
    os.environ.pop(gpus.VISIBLE)
    os.environ.update({"PYTHONPATH": str(ROOT)} | ({gpus.VISIBLE: given} if given else {}))
    shown = gpus.run_pytest(*flags, folder=tmp_path).stdout
    seen = [line.partition("test_it.py ")[2] or line for line in shown.splitlines() if " sees " in line]
    assert seen == ["plain sees ''", f"marked sees '{for_marked}'"], shown

import json
import subprocess
import sys
from pathlib import Path

from knowfuse.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"


def recipes_with(line):
    """Those of `knowfuse infuse`."""
    recipes = sorted(EXAMPLES.glob("configs/*.yaml"))
    return [recipe for recipe in recipes if line in recipe.read_text() and not recipe.name.startswith("compare_")]


def in_two_processes(script, *flags):
    launcher = ["--nproc_per_node=2", "--rdzv_backend=c10d", "--rdzv_endpoint=127.0.0.1:0", "--local_addr=127.0.0.1"]
    command = [sys.executable, "-m", "torch.distributed.run", *launcher, EXAMPLES / script, *flags, "--use_cpu"]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def output(capsys, *argv):
    capsys.readouterr()
    assert main(list(map(str, argv))) == 0
    return capsys.readouterr().out


def json_output(capsys, *argv):
    return json.loads(output(capsys, *argv, "--json"))


def refusal(capfd, *argv):
    capfd.readouterr()
    assert main(list(map(str, argv))) == 2
    (line,) = capfd.readouterr().err.splitlines()
    return line

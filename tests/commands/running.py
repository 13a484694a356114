import json
from pathlib import Path

from knowfuse.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"


def recipes_with(line):
    return [recipe for recipe in sorted(EXAMPLES.glob("configs/*.yaml")) if line in recipe.read_text()]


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

"""The oldest versions that setup.cfg allows. `make test-lowest` installs them, and runs the tests of `lowest.txt`."""

import json
import os
import sys
from configparser import ConfigParser
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from knowfuse.cli import main

TESTS = Path(__file__).parent


@pytest.fixture(scope="module")
def setup():
    setup = ConfigParser()
    setup.read(TESTS.parent / "setup.cfg")
    return setup


def lower_bounds(setup):
    lines = setup["options"]["install_requires"] + setup["options.extras_require"]["vectors"]
    return {
        requirement.name: next((Version(each.version) for each in requirement.specifier if each.operator == ">="), None)
        for requirement in map(Requirement, lines.strip().splitlines())
    }


def test_every_dependency_has_a_lower_bound(setup):
    assert [name for name, bound in lower_bounds(setup).items() if not bound] == []


@pytest.mark.skipif(not os.environ.get("KNOWFUSE_AT_LOWER_BOUNDS"), reason="for `make test-lowest`")
def test_each_is_installed_at_its_bound_and_so_is_python(setup):
    bounds = lower_bounds(setup)
    assert {name: Version(Version(version(name)).public) for name in bounds} == bounds
    assert setup["options"]["python_requires"] == f">={sys.version_info.major}.{sys.version_info.minor}"


def test_tags_that_datasets_4_wrote_get_their_names(capsys):
    assert main(["inspect", "--train_file", str(TESTS / "cases/ner_datasets4.parquet"), "--json"]) == 0
    read = json.loads(capsys.readouterr().out)
    first = read["examples"][0]
    assert (read["task"], first["text"]) == ("entities", "lung cat bone eats blue lung")
    assert first["label"] == [{"text": "lung cat", "start": 0, "end": 8, "type": "X"}]

"""A YAML file in place of flags."""

from __future__ import annotations

import json
from collections.abc import Container
from pathlib import Path
from typing import Any

import yaml

from ..errors import InputError
from ..knowledge.limits import check_value
from ..knowledge.readers.files import read_text

MOST_VALUES = 100_000


def expand_recipe(argv: list[str], only: Container[str] | None = None) -> list[str]:
    """Replace a leading YAML file with the flags that it holds, so that both are checked alike and later flags win.

    With `only`, the other settings are passed over.
    """
    refuse_repeats(argv)
    if not (argv and is_recipe(argv[0])):
        return argv
    recipe = read_recipe(Path(argv[0]))
    flags = []
    for name, value in recipe.items():
        if only is None or name in only:
            flags += as_flags(name, value)
    return flags + argv[1:]


def refuse_repeats(argv: list[str]) -> None:
    for flag in (
        "--knowledge",
        "--corpus",
        "--objectives",
        "--templates",
        "--mechanisms",
        "--tags",
        "--add",
        "--change",
        "--remove",
        "--train_file",
        "--validation_file",
        "--test_file",
        "--checkpoints",
        "--vectors",
        "--synonyms",
        "--antonyms",
        "--similarity",
        "--analogies",
    ):
        if sum(each.partition("=")[0] == flag for each in argv) > 1:
            raise InputError(f"{flag} is given twice, and only the last would count; list all after one {flag}")


def is_recipe(name: str) -> bool:
    return Path(name).suffix.lower() in (".yaml", ".yml") and not name.startswith("--")


def read_recipe(path: Path) -> dict[str, Any]:
    try:
        # Every value stays text until its flag gives it a type: to YAML, `no` is false and `5e-5` no number.
        recipe = yaml.load(read_text(path), Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {error}") from error
    except RecursionError as error:
        raise InputError(f"{path}: is nested too deeply") from error
    # YAML's aliases let a few lines stand for millions of values.
    check_value(recipe, str(path), most_parts=MOST_VALUES)
    if not isinstance(recipe, dict):
        raise InputError(f"{path}: expected lines of 'setting: value'")
    return recipe


def as_flags(name: str, value: Any) -> list[str]:
    if isinstance(value, list):
        return [f"--{name}", *map(str, value)]
    return [] if value in ("", "null", "~") else [f"--{name}={json.dumps(value) if isinstance(value, dict) else value}"]

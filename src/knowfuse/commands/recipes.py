"""A YAML file in place of flags."""

from __future__ import annotations

import json
from collections.abc import Container
from pathlib import Path

import yaml

from ..errors import InputError
from ..knowledge.readers.files import read_text


def expand_recipe(argv: list[str], only: Container[str] | None = None) -> list[str]:
    """Replace a leading YAML file with the flags that it holds, so that both are checked alike and later flags win.

    With `only`, the other settings are passed over.
    """
    for flag in ("--knowledge", "--corpus"):
        if sum(each.partition("=")[0] == flag for each in argv) > 1:
            raise InputError(f"{flag} is given twice, and only the last would count; list all after one {flag}")
    if not argv or Path(argv[0]).suffix.lower() not in (".yaml", ".yml"):
        return argv
    try:
        # Every value stays text until its flag gives it a type: to YAML, `no` is false and `5e-5` no number.
        recipe = yaml.load(read_text(Path(argv[0])), Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{argv[0]}: not valid YAML: {error}") from error
    if not isinstance(recipe, dict):
        raise InputError(f"{argv[0]}: expected lines of 'setting: value'")
    flags = []
    for name, value in recipe.items():
        if only is not None and name not in only:
            continue
        if isinstance(value, list):
            flags += [f"--{name}", *map(str, value)]
        elif value not in ("", "null", "~"):
            flags.append(f"--{name}={json.dumps(value) if isinstance(value, dict) else value}")
    return flags + argv[1:]

"""From `--objectives a,b:0.5` to names and weights."""

from __future__ import annotations

import difflib
import math
import re
import runpy
from collections.abc import Collection
from pathlib import Path

from ...errors import InputError
from .objective import OBJECTIVES

CONTROL = "mlm"


def select(objectives: str, objectives_file: str | None = None) -> dict[str, float]:
    if objectives_file:
        if not Path(objectives_file).is_file():
            raise InputError(f"--objectives_file: {objectives_file}: no such file")
        runpy.run_path(objectives_file)
    weights: dict[str, float] = {}
    for entry in filter(None, re.split(r"[,，\s]+", re.sub(r"\s*[:：]\s*", ":", objectives))):
        name, colon, weight = entry.partition(":")
        name = known_name(name, OBJECTIVES, "objectives")
        if name in weights:
            raise InputError(f"--objectives: {name} is given twice")
        weights[name] = _weight(name, weight) if colon else 1.0
    if not weights:
        raise InputError(f"--objectives must be given: any of {', '.join(OBJECTIVES)}")
    return weights


def known_name(given: str, known: Collection[str], flag: str) -> str:
    """In any case, and with hyphens for underscores."""
    if (name := given.lower().replace("-", "_")) not in known:
        close = difflib.get_close_matches(name, known, 1, 0.75)
        hint = f"; did you mean {close[0]}?" if close else f" of {', '.join(known)}"
        raise InputError(f"--{flag}: {name!r} is not one{hint}")
    return name


def _weight(name: str, text: str) -> float:
    try:
        weight = float(text)
    except ValueError:
        weight = math.nan
    if not 0 < weight < math.inf:
        raise InputError(f"--objectives: the weight of {name} must be a number above 0, such as 0.5, and is {text!r}")
    return weight

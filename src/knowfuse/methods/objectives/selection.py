"""From `--objectives a,b:0.5` to names and weights."""

from __future__ import annotations

import difflib
import math
import re
import runpy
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
        if (name := name.lower().replace("-", "_")) not in OBJECTIVES:
            close = difflib.get_close_matches(name, OBJECTIVES, 1, 0.75)
            hint = f"; did you mean {close[0]}?" if close else f" of {', '.join(OBJECTIVES)}"
            raise InputError(f"--objectives: {name!r} is not one{hint}")
        if name in weights:
            raise InputError(f"--objectives: {name} is given twice")
        weights[name] = _weight(name, weight) if colon else 1.0
    if not weights:
        raise InputError(f"--objectives must be given: any of {', '.join(OBJECTIVES)}")
    return weights


def _weight(name: str, text: str) -> float:
    try:
        weight = float(text)
    except ValueError:
        weight = math.nan
    if not 0 < weight < math.inf:
        raise InputError(f"--objectives: the weight of {name} must be a number above 0, such as 0.5, and is {text!r}")
    return weight

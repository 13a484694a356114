"""Static vectors of words and entities that know a lexicon or a graph. Needs the extra `[vectors]`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .bridging.alignment import align
    from .bridging.encoding import encode
    from .bridging.text_encoder import TextEncoder
    from .constraints import Constraints
    from .embedding import embed
    from .joint.training import train
    from .refining.refinement import refine
    from .scores.test_sets import TestSets
    from .table import Vectors

__all__ = ["Constraints", "TestSets", "TextEncoder", "Vectors", "align", "embed", "encode", "refine", "train"]

# Each is imported on first use, so that reading a file needs neither torch nor PyKEEN.
_HOMES = {
    "Constraints": "constraints",
    "TestSets": "scores.test_sets",
    "TextEncoder": "bridging.text_encoder",
    "Vectors": "table",
    "align": "bridging.alignment",
    "embed": "embedding",
    "encode": "bridging.encoding",
    "refine": "refining.refinement",
    "train": "joint.training",
}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)

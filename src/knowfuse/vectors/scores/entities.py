from __future__ import annotations

import hashlib
from collections.abc import Sequence

import numpy as np

from ..options import RunOptions


def held_out_entities(ids: Sequence[str], settings: RunOptions) -> np.ndarray:
    """By their ids and the seed alone, so that every method holds out the same ones."""
    lots = [hashlib.sha256(f"{settings.seed} {id}".encode()).digest() for id in ids]
    count = min(settings.max_probe_samples, int(settings.probe_fraction * len(ids)))
    return np.isin(np.arange(len(ids)), sorted(range(len(ids)), key=lots.__getitem__)[:count])

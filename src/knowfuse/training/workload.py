from __future__ import annotations

from typing import NamedTuple


class Workload(NamedTuple):
    """Inputs that an encoder has to get through, from which a run's time is foretold.

    `steps` are those of the optimizer, and 0 where the inputs are only read.
    """

    inputs: float
    mean_length: float
    batch_size: int
    steps: float = 0

from __future__ import annotations

from array import array
from collections.abc import Sequence

import torch

# Never a token, a position or a label. It is also what torch's losses ignore.
PADDING = -100


def pad_rows(rows: Sequence[Sequence[int]], filler: int = PADDING) -> torch.Tensor:
    # `array` takes Python's numbers several times as fast as `torch.tensor` does.
    width, flat = max(map(len, rows)), array("q")
    for row in rows:
        flat.fromlist([*row, *[filler] * (width - len(row))])
    padded = torch.frombuffer(flat, dtype=torch.long).clone() if width else torch.zeros(0, dtype=torch.long)
    return padded.view(len(rows), width)

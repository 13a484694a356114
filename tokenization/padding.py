from __future__ import annotations

from collections.abc import Sequence

import torch
from torch.nn.utils.rnn import pad_sequence

# Never a token, a position or a label. It is also what torch's losses ignore.
PADDING = -100


def pad_rows(rows: Sequence[Sequence[int]], filler: int = PADDING) -> torch.Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=filler)

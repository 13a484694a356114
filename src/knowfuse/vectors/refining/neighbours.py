from __future__ import annotations

import torch
from torch import Tensor

from ..descent import progress_bar

CELLS_AT_ONCE = 1 << 26


def nearest_words(directions: Tensor, words: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`(words, count)` twice: the cosines and the rows of each one's nearest others. A block of words at a time."""
    count, blocks = min(count, len(directions) - 1), words.split(max(1, CELLS_AT_ONCE // len(directions)))
    cosines, rows = torch.empty(len(words), count), torch.empty(len(words), count, dtype=torch.long)
    scratch, done = torch.empty(len(blocks[0]), len(directions)), 0
    with progress_bar(len(words), "neighbours") as progress:
        for block in blocks:
            found = torch.mm(directions[block], directions.T, out=scratch[: len(block)])
            found[torch.arange(len(block)), block] = -torch.inf
            cosines[done : done + len(block)], rows[done : done + len(block)] = found.topk(count)
            done += len(block)
            progress.update(len(block))
    return cosines, rows

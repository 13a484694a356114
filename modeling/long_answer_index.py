"""The vectors of the infused entities' names, kept in the checkpoint so that a question costs one pass.

Shapes: N infused names, K candidates, A answer length, H hidden size.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch
from torch import nn

PADDING = -100
TOKENS_PER_BATCH = 2048
# Rounding, also in half precision, leaves two encodings of one name closer than this.
_SAME = 0.999

# From `(K, A)` tokens to `(K, H)` vectors of length 1.
Encode = Callable[[torch.Tensor], torch.Tensor]


class AnswerIndex(nn.Module):
    """A cache of the encoder's work. A row of zeros has not been encoded yet."""

    vectors: torch.Tensor

    def __init__(self, size: int, hidden_size: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(size, hidden_size))
        # Many questions usually bring the same list of other names.
        self._others: tuple[torch.Tensor, torch.Tensor] | None = None

    @torch.no_grad()
    def forward(self, ids: torch.Tensor, rows: torch.Tensor, encode: Encode) -> torch.Tensor:
        """`(K, H)` for the candidates' `(K, A)` tokens and their `(K,)` rows, which are -1 for other names.

        Training scores against the vectors that it began with. Outside of it, they follow the weights.
        """
        vectors = self._look_up(ids, rows, encode)
        if not self.training:
            sample = [0, len(ids) - 1]
            if not ((encode(ids[sample]) * vectors[sample]).sum(1) > _SAME).all():
                self.clear()
                vectors = self._look_up(ids, rows, encode)
        return vectors

    def clear(self) -> None:
        self.vectors.zero_()
        self._others = None

    def _look_up(self, ids: torch.Tensor, rows: torch.Tensor, encode: Encode) -> torch.Tensor:
        is_other = rows < 0
        is_missing = ~is_other & (self.vectors.norm(dim=1) == 0)[rows]
        if is_missing.any():
            self.vectors[rows[is_missing]] = _in_batches(ids[is_missing], encode).to(self.vectors.dtype)
        vectors = self.vectors[rows].float()
        if is_other.any():
            others = ids[is_other]
            if self._others is None or not torch.equal(self._others[0].to(ids.device), others):
                self._others = (others, _in_batches(others, encode))
            vectors[is_other] = self._others[1].to(ids.device)
        return vectors


def batches_of_similar_length(lengths: Sequence[int]) -> list[list[int]]:
    """The rows' numbers from the longest on, in batches of at most `TOKENS_PER_BATCH` with their padding."""
    order = sorted(range(len(lengths)), key=lambda at: -lengths[at])
    batches = []
    start = 0
    while start < len(order):
        size = max(1, TOKENS_PER_BATCH // lengths[order[start]])
        batches.append(order[start : start + size])
        start += size
    return batches


def _in_batches(ids: torch.Tensor, encode: Encode) -> torch.Tensor:
    batches = batches_of_similar_length((ids != PADDING).sum(1).tolist())
    order = torch.tensor([row for batch in batches for row in batch], device=ids.device)
    return torch.cat([encode(ids[batch]) for batch in batches])[order.argsort()]

"""From the vectors of words, `(texts, length, size)`, and which of them are no padding, to one state for each text."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


class Convolutions(nn.Module):
    """Two layers, and the mean over the text."""

    def __init__(self, size: int, hidden_size: int) -> None:
        super().__init__()
        self.first = nn.Conv1d(size, hidden_size, 3, padding=1)
        self.second = nn.Conv1d(hidden_size, hidden_size, 3, padding=1)

    def forward(self, words: Tensor, is_word: Tensor) -> Tensor:
        mask = is_word[:, None]
        states = self.first(words.mT * mask).relu() * mask
        return (self.second(states).relu() * mask).sum(2) / mask.sum(2)


class Recurrence(nn.Module):
    """An LSTM in both directions, and the mean over the text."""

    def __init__(self, size: int, hidden_size: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(size, hidden_size // 2, batch_first=True, bidirectional=True)

    def forward(self, words: Tensor, is_word: Tensor) -> Tensor:
        lengths = is_word.sum(1)
        packed = pack_padded_sequence(words, lengths, batch_first=True, enforce_sorted=False)
        return pad_packed_sequence(self.lstm(packed)[0], batch_first=True)[0].sum(1) / lengths[:, None]


class Attention(nn.Module):
    """The weighted mean of the states of several texts, `(groups, texts, size)`."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.query = nn.Parameter(torch.zeros(size))

    def forward(self, states: Tensor, is_text: Tensor) -> Tensor:
        weights = (states @ self.query).masked_fill(~is_text, -torch.inf).softmax(1)
        return (weights[..., None] * states).sum(1)

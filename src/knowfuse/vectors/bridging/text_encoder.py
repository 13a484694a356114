from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...errors import InputError
from ...training.formats import VERSIONS, check_format
from ...training.output import VECTORS_REPORT, new_files, whole_file
from ..files.tensors import as_bytes, load_tensors, save_tensors
from ..table import Vectors, lengths
from .evidence import HEAD_MARK, PAIR_MARGIN, TAIL_MARK, TEXT_LENGTH
from .networks import Attention, Convolutions, Recurrence
from .reading import PADDING, WordReader, has_words, padded

_NETWORKS = {"cnn": Convolutions, "attention_lstm": Recurrence, "gated": Recurrence, "relation_sentences": Convolutions}
_TEXTS_AT_ONCE = 1024


class TextEncoder(nn.Module):
    """Turns text into a vector of a graph's space: an entity's, or for `relation_sentences` a relation's.

    Example:
        >>> TextEncoder.load("placed.safetensors.encoder.safetensors").encode(["a pause in breathing"]).shape
        (1, 50)
    """

    def __init__(self, words: Vectors, method: str, hidden_size: int, size: int, length: float) -> None:
        super().__init__()
        self.words, self.method, self.length = words, method, length
        self.settings = {"method": method, "hidden_size": hidden_size, "size": size, "length": length}
        self.scale = words.size**0.5 / float(lengths(words.matrix).mean())
        hidden_size -= hidden_size % 2
        self.network = _NETWORKS[method](words.size + 2, hidden_size)
        self.attention, self.output = Attention(hidden_size), nn.Linear(hidden_size, size)

    def forward(self, texts: Tensor) -> Tensor:
        """`texts` is `(things, texts, length)`, with at least one text about each thing."""
        is_text = (texts != PADDING).any(-1)
        rows = texts[is_text]
        rows = rows[:, : int((rows != PADDING).sum(1).max())]
        words = torch.from_numpy(self.words.matrix[rows.clamp_min(0).numpy()]) * (self.scale * (rows >= 0))[..., None]
        marks = torch.stack([rows == HEAD_MARK, rows == TAIL_MARK], -1) * self.words.size**0.5
        states = self.network(torch.cat([words, marks], -1), rows != PADDING)
        by_thing = states.new_zeros(*is_text.shape, states.shape[1]).index_put((is_text,), states)
        vectors = self.output(self.attention(by_thing, is_text))
        return vectors if self.method == "relation_sentences" else self.length * nn.functional.normalize(vectors)

    @torch.no_grad()
    def vectors_of(self, texts: np.ndarray) -> np.ndarray:
        parts = [self(part) for part in torch.from_numpy(texts).split(_TEXTS_AT_ONCE) if len(part)]
        return torch.cat([torch.zeros(0, self.output.out_features), *parts]).numpy()

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """A row for each text. For `relation_sentences`, [HEAD] and [TAIL] stand where it names the two entities."""
        texts = [texts] if isinstance(texts, str) else texts
        is_pair = self.method == "relation_sentences"
        rows = (
            padded(list(map(self._marked, texts)), TEXT_LENGTH) if is_pair else self._reader.padded(texts, TEXT_LENGTH)
        )
        if not (is_read := has_words(rows)).all():
            raise InputError(f"no word of {texts[int(is_read.argmin())][:60]!r} has a vector")
        return self.vectors_of(rows[:, None])

    def _marked(self, text: str) -> list[int]:
        marks = {"[HEAD]": HEAD_MARK, "[TAIL]": TAIL_MARK}
        if any(text.count(mark) != 1 for mark in marks):
            raise InputError(f"write [HEAD] and [TAIL] once each, in place of the two names: {text[:60]!r}")
        first, second = sorted(marks, key=text.index)
        before, between, after = (self._reader.located(each)[0] for each in text.replace(second, first).split(first))
        return [
            *before[-PAIR_MARGIN:],
            marks[first],
            *between[: TEXT_LENGTH - 2 * PAIR_MARGIN - 2],
            marks[second],
            *after[:PAIR_MARGIN],
        ]

    @cached_property
    def _reader(self) -> WordReader:
        return WordReader(self.words)

    def save(self, path: str | Path) -> None:
        """One safetensors file, which has the words and their vectors too."""
        path = Path(path).expanduser()
        with new_files(path):
            self.write(path)

    def write(self, path: Path) -> None:
        """Within `new_files`."""
        settings = {"format_version": VERSIONS[VECTORS_REPORT], **self.settings}
        own = {"vectors": self.words.matrix, "keys": as_bytes(self.words.keys), "encoder": as_bytes(settings)}
        with whole_file(path) as partial:
            save_tensors(own | {name: each.numpy() for name, each in self.state_dict().items()}, partial)

    @classmethod
    def load(cls, path: str | Path) -> TextEncoder:
        tensors = load_tensors(path := Path(path).expanduser(), "vectors", "keys", "encoder")
        settings: Any = json.loads(tensors.pop("encoder").tobytes())
        check_format(path.name, VECTORS_REPORT, settings.pop("format_version"))
        encoder = cls(
            Vectors.checked(json.loads(tensors.pop("keys").tobytes()), tensors.pop("vectors"), path.name), **settings
        )
        encoder.load_state_dict({name: torch.from_numpy(each) for name, each in tensors.items()})
        return encoder

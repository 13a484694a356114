"""The models that learn from the corpus. Their two tables share their memory with the constraints' terms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from ...extras import require_extra
from ..descent import RowAdagrad, Term, take_steps, trained_table
from .stream import BREAK, Stream

LAST_RATE = 1e-4
# gensim drops what follows the 10,000th word of a text.
_LONGEST_TEXT = 10_000
_COUNTED_AT_ONCE = 1 << 22


class Base:
    """`inputs` has the words' own vectors, and `outputs` those that they have as context."""

    inputs: nn.Embedding
    outputs: nn.Embedding
    defaults: dict[str, Any]

    def __init__(self, stream: Stream, settings: Any) -> None:
        self.stream, self.settings = stream, settings

    def train_part(self, part: int, parts: int, done: tuple[float, float]) -> None:
        """One of an epoch's parts. `done` is the share of all training before it, and after it."""
        raise NotImplementedError

    def words(self, rows: Tensor) -> Tensor:
        """The vectors that are saved."""
        return self.inputs(rows)

    @torch.no_grad()
    def vectors(self) -> np.ndarray:
        return self.words(torch.arange(len(self.stream.words))).numpy()


class Word2Vec(Base):
    """gensim's skip-gram or CBOW, with negative sampling."""

    defaults = {"epochs": 5, "learning_rate": 0.05}  # noqa: RUF012

    def __init__(self, stream: Stream, settings: Any) -> None:
        super().__init__(stream, settings)
        require_extra("vectors", "gensim")
        from gensim import models

        self.model = models.Word2Vec(
            vector_size=settings.size,
            window=settings.window,
            sg=settings.method == "skip_gram",
            alpha=settings.learning_rate,
            min_count=1,
            sorted_vocab=False,
            workers=settings.workers,
            seed=settings.seed,
        )
        self.model.lifecycle_events = None
        self.model.build_vocab_from_freq(dict(zip(stream.words, stream.counts.tolist(), strict=True)))
        self.inputs, self.outputs = trained_table(self.model.wv.vectors), trained_table(self.model.syn1neg)
        self.spellings = np.array(stream.words, object)

    def train_part(self, part: int, parts: int, done: tuple[float, float]) -> None:
        ids = self.stream.ids[len(self.stream.ids) * part // parts : len(self.stream.ids) * (part + 1) // parts]
        cuts = np.union1d(np.flatnonzero(ids == BREAK), np.arange(0, len(ids), _LONGEST_TEXT))
        texts = [self.spellings[piece[piece != BREAK]].tolist() for piece in np.split(ids, cuts)]
        start, end = (max(LAST_RATE, self.settings.learning_rate * (1 - share)) for share in done)
        self.model.min_alpha_yet_reached = start
        self.model.train(texts, total_examples=len(texts), epochs=1, start_alpha=start, end_alpha=end)


class GloVe(Base):
    """Eq. 7. As in the original, a word's vector is the sum of its two."""

    defaults = {"epochs": 15, "learning_rate": 0.5, "batch_size": 8192}  # noqa: RUF012

    def __init__(self, stream: Stream, settings: Any) -> None:
        super().__init__(stream, settings)
        self.inputs, self.outputs, biases = (
            trained_table((torch.rand(rows * len(stream.words), size) - 0.5) / settings.size)
            for rows, size in ((1, settings.size), (1, settings.size), (2, 1))
        )
        # The paper's 100 is for billions of words, and its authors' setting for 17 million is 10.
        enough = 100 if len(stream.ids) > 10**8 else 10
        self.term = Cooccurrences(count_pairs(stream, settings.window), self.inputs, self.outputs, biases, enough)
        self.optimizer = RowAdagrad([self.inputs, self.outputs, biases], settings.learning_rate)

    def train_part(self, part: int, parts: int, done: tuple[float, float]) -> None:
        if not part:
            self.shares = torch.randperm(len(self.term)).tensor_split(parts)
        steps = max(1, math.ceil(len(self.shares[part]) / self.settings.batch_size))
        take_steps([self.term], [self.shares[part]], [self.optimizer], steps)

    def words(self, rows: Tensor) -> Tensor:
        return self.inputs(rows) + self.outputs(rows)


class Cooccurrences(Term):
    """min(1, M / enough)^0.75 (w . c + b_w + b_c - log M)^2. `biases` has the words', and then the contexts'."""

    def __init__(
        self, counts: Any, inputs: nn.Embedding, outputs: nn.Embedding, biases: nn.Embedding, enough: float
    ) -> None:
        super().__init__(torch.arange(counts.nnz))
        self.columns = [torch.from_numpy(each) for each in (counts.row, counts.col, counts.data)]
        self.inputs, self.outputs, self.biases, self.enough = inputs, outputs, biases, enough

    def draw(self, examples: Tensor) -> Sequence[Tensor]:
        return [column[examples] for column in self.columns]

    def loss(self, *drawn: Tensor) -> Tensor:
        word, context, count = drawn
        biases = self.biases(torch.stack([word, context + self.inputs.num_embeddings])).sum((0, 2))
        error = (self.inputs(word) * self.outputs(context)).sum(1) + biases - count.log()
        return (count / self.enough).clamp_max(1) ** 0.75 * error.square()


def count_pairs(stream: Stream, window: int) -> Any:
    """A sparse matrix, to which two words that are d apart add 1 / d."""
    shape = (len(stream.words),) * 2
    total = sparse.csr_array(shape, dtype=np.float32)
    for start in range(0, len(stream.ids), step := _COUNTED_AT_ONCE // window + 1):
        places = start + np.flatnonzero(stream.ids[start : start + step] != BREAK)
        following = stream.contexts(places, window)[:, window:]
        at, distance = np.nonzero(following != BREAK)
        weights = 1 / (distance + 1).astype(np.float32)
        total += sparse.csr_array((weights, (stream.ids[places[at]], following[at, distance])), shape)
    return (total + total.T).tocoo()

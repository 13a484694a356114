from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch

from ..descent import RowAdagrad, Term, descend, trained_table
from ..pairs import Pairs
from ..table import lengths, unit


class Refiner:
    """Turns the words' directions by its `terms`. Each word keeps its length, and one that no term has stays as it is.

    Attributes:
        kinds: The constraints that it uses.
        start: The given vectors, at length 1.
    """

    kinds: ClassVar[tuple[str, ...]] = ("synonyms", "antonyms")
    defaults: ClassVar[Mapping[str, Any]]

    def __init__(self, matrix: np.ndarray, pairs: Pairs, settings: Any) -> None:
        self.matrix, self.pairs, self.settings = matrix, pairs, settings

    def terms(self) -> list[Term]:
        raise NotImplementedError

    def prepare(self) -> list[torch.optim.Optimizer]:
        self.words = trained_table(self.start.clone())
        return [RowAdagrad([self.words], self.settings.learning_rate)]

    def directions(self) -> torch.Tensor:
        return self.words.weight.detach()

    def refined(self) -> np.ndarray:
        self.start = torch.from_numpy(unit(self.matrix))
        optimizers = self.prepare()
        descend(self.terms(), optimizers, self.settings.epochs, self.settings.batch_size, self.settings.method)
        is_moved = (directions := self.directions()).ne(self.start).any(1).numpy()
        del self.start
        result = directions.numpy()
        result *= lengths(self.matrix) / np.maximum(lengths(result), 1e-30)
        np.copyto(result, self.matrix, where=~is_moved[:, None])
        return result

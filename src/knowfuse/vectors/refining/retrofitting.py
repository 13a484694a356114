"""Retrofitting (Faruqui et al. 2015; eq. 18 and 19)."""

from __future__ import annotations

import math
import warnings
from typing import Any, ClassVar

import numpy as np
import torch
from scipy import sparse

from .refiner import Refiner

TOLERANCE = 5e-7


class Retrofitting(Refiner):
    kinds = ("synonyms", "triples")
    defaults: ClassVar[dict[str, Any]] = {"preservation": 1.0}

    def refined(self) -> np.ndarray:
        return retrofit(
            self.matrix, np.concatenate([self.pairs.synonyms, self.pairs.ends("triples")]), self.settings.preservation
        )


def retrofit(matrix: np.ndarray, pairs: np.ndarray, preservation: float = 1.0) -> np.ndarray:
    """The vectors q for which each linked word has (a + 1) q = a q0 + the mean of its neighbours' q.

    That minimises the sum of a degree(i) |q_i - q0_i|^2 over words and |q_i - q_j|^2 over pairs. All words are updated
    at once by a sparse product, with Chebyshev's weights, which halve the number of products.
    """
    start, pull = torch.from_numpy(np.require(matrix, requirements=["C", "W"])), 1 / (1 + preservation)
    neighbours = _means_of_neighbours(len(matrix), pairs)
    # NumPy's memory comes in huge pages, which makes the scattered reads quicker.
    earlier, current = torch.from_numpy(matrix.copy()), torch.from_numpy(np.empty(matrix.shape, matrix.dtype))
    torch.addmm(start, neighbours, start, beta=1 - pull, alpha=pull, out=current)
    weight, rate = 2.0, pull / (1 + math.sqrt(1 - pull**2))
    for _ in range(math.ceil(math.log(TOLERANCE) / math.log(rate)) - 1):
        weight = 1 / (1 - pull**2 * weight / 4)
        # weight ((1 - pull) start + pull neighbours' mean) + (1 - weight) earlier, in two passes over the memory.
        kept = 1 - weight * pull
        earlier.lerp_(start, weight * (1 - pull) / kept).addmm_(neighbours, current, beta=kept, alpha=weight * pull)
        earlier, current = current, earlier
    result, is_alone = current.numpy(), np.bincount(pairs.ravel(), minlength=len(matrix)) == 0
    result[is_alone] = matrix[is_alone]
    return result


def _means_of_neighbours(words: int, pairs: np.ndarray) -> torch.Tensor:
    links = sparse.coo_array((np.ones(len(pairs), bool), pairs.astype(np.int32).T), (words, words))
    links = (links + links.T).tocsr()
    degrees = np.diff(links.indptr)
    weights = np.repeat(1 / np.maximum(degrees, 1).astype(np.float32), degrees)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse")
        starts, columns, values = map(torch.from_numpy, (links.indptr, links.indices, weights))
        return torch.sparse_csr_tensor(starts, columns, values, (words, words))

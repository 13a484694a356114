"""First vectors for the parts, solved from the backbone's embeddings, so that composing works before any training."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import torch
from scipy import linalg, sparse

from ...modeling.structure_layers import part_weights

# Chosen on bert-base-chinese, by the ranks of characters that the reported probe does not hold out.
RIDGE = 0.4
OWN_CHARACTER = 0.8
WHITENING = 0.25
NOISE = 0.05


def fit_part_vectors(
    embeddings: torch.Tensor, part_ids: torch.Tensor, num_parts: int, rows_of_parts: Mapping[int, int]
) -> torch.Tensor:
    """Ridge regression of `(N, H)` centred embeddings on their `(N, L)` parts.

    A part that is also one of these characters, as `rows_of_parts` says, is drawn towards that character. Any other is
    drawn towards a little noise, which keeps apart the parts that no known character has.
    """
    targets = _without_frequency(embeddings.double().numpy())
    vectors = NOISE * targets.std() * torch.randn(num_parts, targets.shape[1]).double().numpy()
    vectors[list(rows_of_parts)] = OWN_CHARACTER * targets[list(rows_of_parts.values())]
    used, columns = np.unique(part_ids.numpy().ravel(), return_inverse=True)
    rows = np.arange(len(targets)).repeat(part_ids.shape[1])
    weights = sparse.csr_array((part_weights(part_ids).double().numpy().ravel(), (rows, columns)))
    gram = (weights.T @ weights).toarray() + RIDGE * np.eye(len(used))
    vectors[used] += linalg.solve(gram, weights.T @ (targets - weights @ vectors[used]), assume_a="pos")
    return torch.from_numpy(vectors).float()


def _without_frequency(embeddings: np.ndarray) -> np.ndarray:
    """The main direction says how frequent a character is, which its parts do not. The next ones are damped."""
    variances, directions = np.linalg.eigh(embeddings.T @ embeddings)
    scales = (1 + variances / variances.mean()) ** -WHITENING
    scales[-1] = 0
    return embeddings @ (directions * scales / scales.mean()) @ directions.T

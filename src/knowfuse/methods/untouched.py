"""The backbone as a user has it without us."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .backbone import Backbone
from .embedder import Embedder


class Untouched:
    """Use it only while the model still computes what its backbone does.

    Attributes:
        has_mlm_head: Whether the backbone came with one. A head that we added says nothing about the backbone.
    """

    def __init__(self, backbone: Backbone) -> None:
        self.model = backbone.model.eval()
        self.tokenizer = backbone.tokenizer
        self._embedder = Embedder(backbone)
        self._vectors: dict[tuple[str, bool], np.ndarray] = {}
        self.has_mlm_head = getattr(backbone.model.config, "pretrained_mlm_head", True) and not backbone.from_scratch

    def embed(self, texts: Sequence[str], as_documents: bool = False) -> np.ndarray:
        """A vector of length 1 for each text. One that is repeated is read once."""
        new = [text for text in dict.fromkeys(texts) if (text, as_documents) not in self._vectors]
        vectors = self._embedder(new, as_documents)
        self._vectors.update(zip(((text, as_documents) for text in new), vectors, strict=True))
        return np.stack([self._vectors[text, as_documents] for text in texts]) if len(texts) else vectors

    def embed_tokens(self, rows: Sequence[Sequence[int]]) -> np.ndarray:
        """Of the texts that these spell, without masks and separators."""
        return self.embed([self.tokenizer.decode(list(map(int, row)), skip_special_tokens=True) for row in rows])

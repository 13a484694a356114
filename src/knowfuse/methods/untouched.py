"""The backbone as a user has it without us."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from scipy.sparse import csr_array

from .backbone import Backbone
from .embedder import Embedder, batches_by_length

EMBEDDER = "backbone_as_embedder"
MASK_FILLER = "backbone_as_mask_filler"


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

    @torch.no_grad()
    def fill_masks(self, rows: Sequence[Sequence[int]]) -> np.ndarray:
        """`(rows, vocabulary)`: the log-probability of each token at each row's one mask."""
        at_masks = torch.zeros(len(rows), self.model.config.hidden_size, device=self.model.device)
        for batch, inputs in batches_by_length(rows, self.tokenizer, self.model):
            states = self.model.base_model(**inputs).last_hidden_state
            at_masks[batch] = states[inputs["input_ids"] == self.tokenizer.mask_token_id].float()
        return self.model.cls(at_masks).float().log_softmax(-1).cpu().numpy()

    def token_shares(self, names: Sequence[Sequence[int]]) -> csr_array:
        """`(names, vocabulary)`. Its product with `fill_masks` is the mean log-probability of each name's tokens."""
        spellings = [name or [self.tokenizer.unk_token_id] for name in names]
        lengths = np.array(list(map(len, spellings)))
        shares = np.repeat(1 / lengths, lengths).astype(np.float32)
        shape = len(spellings), self.model.config.vocab_size
        return csr_array((shares, np.concatenate(spellings), np.r_[0, lengths.cumsum()]), shape)

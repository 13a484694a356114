"""Plain masked language modelling: to mix into training, and to see what training did to the language model."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import Any

import torch

from ..tokenization.padding import PADDING, pad_rows

MASKED_SHARE = 0.15


def mask_tokens(
    ids: Sequence[int], mask_id: int, vocabulary_size: int, random: Random, keep: int | None = None
) -> tuple[list[int], list[int]]:
    """BERT's masking of the real tokens between the first and the last, except `keep`. Returns inputs and targets.

    The caller's generator makes an example the same in any batch and any process, which a stock collator's is not.
    """
    inputs, targets = list(ids), [PADDING] * len(ids)
    eligible = [at for at in range(1, len(ids) - 1) if ids[at] >= 0 and ids[at] not in (mask_id, keep)]
    for at in random.sample(eligible, min(len(eligible), max(1, round(MASKED_SHARE * len(eligible))))):
        targets[at] = ids[at]
        inputs[at] = random.choices([mask_id, random.randrange(vocabulary_size), ids[at]], [8, 1, 1])[0]
    return inputs, targets


class LanguageCheck:
    """The MLM loss on fixed passages with fixed masks, so that before and after compare."""

    def __init__(self, passages: Sequence[Sequence[int]], tokenizer: Any) -> None:
        random, size = Random(0), len(tokenizer)
        self.pad_id = tokenizer.pad_token_id
        self.rows = [mask_tokens(ids, tokenizer.mask_token_id, size, random) for ids in sorted(passages, key=len)]

    def loss(self, model: Any, batch_size: int) -> float:
        """The mean over masked tokens."""
        total, count = 0.0, 0
        for start in range(0, len(self.rows), batch_size):
            inputs, masked = zip(*self.rows[start : start + batch_size], strict=True)
            targets = pad_rows(masked).to(model.device)
            states = model(
                input_ids=pad_rows(inputs, self.pad_id).to(model.device),
                attention_mask=pad_rows([[1] * len(row) for row in inputs], 0).to(model.device),
            ).last_hidden_state
            is_target = targets != PADDING
            logits = model.cls(states[is_target]).float()
            total += torch.nn.functional.cross_entropy(logits, targets[is_target], reduction="sum").item()
            count += len(logits)
        return total / max(count, 1)

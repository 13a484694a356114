"""The model, as objectives see it. Shapes: B rows, T tokens, H hidden size, V vocabulary size."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from ...modeling.unpadded import allow_unpadding, encode
from ...tokenization.padding import pad_rows
from .spelling import Row


class Encoder(nn.Module):
    """Any masked language model. Each method is one pass, and gives float32."""

    def __init__(self, model: Any, pad_id: int) -> None:
        super().__init__()
        self.model, self.pad_id = model, pad_id

    def first(self, rows: Sequence[Row]) -> torch.Tensor:
        """`(B, H)`: the state at each row's `[CLS]`."""
        return self._states(*self._batch(rows, [[0]] * len(rows))).float()

    def pool(self, rows: Sequence[Row]) -> torch.Tensor:
        """`(S, H)`: the mean state of each span, row after row."""
        states = self._states(*self._batch(rows, [[at for span in row.spans for at in span] for row in rows]))
        return means_of(states, [len(span) for row in rows for span in row.spans])

    def fill(self, rows: Sequence[Row]) -> torch.Tensor:
        """`(M, V)`: the logits at each of the targets, row after row."""
        return self._logits(*self._batch(rows, [list(row.targets) for row in rows])).float()

    def inputs_for(self, rows: Sequence[Row]) -> dict[str, torch.Tensor]:
        device = self.model.get_input_embeddings().weight.device
        ids = pad_rows([row.ids for row in rows], self.pad_id).to(device)
        return {"input_ids": ids, "attention_mask": pad_rows([[1] * len(row.ids) for row in rows], 0).to(device)}

    def _batch(
        self, rows: Sequence[Row], read: Sequence[Sequence[int]]
    ) -> tuple[dict[str, torch.Tensor], torch.Tensor]:
        """The inputs, and the places that are read among all `B * T`."""
        inputs = self.inputs_for(rows)
        places = [number * inputs["input_ids"].shape[1] + at for number, own in enumerate(read) for at in own]
        return inputs, inputs["input_ids"].new_tensor(places)

    def _states(self, inputs: dict[str, torch.Tensor], places: torch.Tensor) -> torch.Tensor:
        return self.model.base_model(**inputs)[0].flatten(0, 1)[places]

    def _logits(self, inputs: dict[str, torch.Tensor], places: torch.Tensor) -> torch.Tensor:
        """Each architecture has its own head. It is handed only the states that are read, as one row."""

        def keep_places(module: nn.Module, args: Any, output: Any) -> None:
            # Under DataParallel, the replicas share their hooks.
            if module is self.model.base_model:
                output["last_hidden_state"] = output[0].flatten(0, 1)[None, places]

        with self.model.base_model.register_forward_hook(keep_places):
            return self.model(**inputs, return_dict=True).logits[0]


class BertEncoder(Encoder):
    """It skips padding, and the last layer's states that are not read.

    Beside an adapter the MLM head is frozen, so a copy of its hidden layer trains, and is not kept.
    """

    def __init__(self, model: Any, pad_id: int) -> None:
        super().__init__(model, pad_id)
        allow_unpadding(model.bert)
        transform = model.cls.predictions.transform
        self.transform = None if transform.dense.weight.requires_grad else copy.deepcopy(transform).requires_grad_(True)

    def _states(self, inputs: dict[str, torch.Tensor], places: torch.Tensor) -> torch.Tensor:
        is_read = torch.zeros_like(inputs["input_ids"], dtype=torch.bool)
        is_read.view(-1)[places] = True
        return encode(self.model.bert, is_read, **inputs)[0].flatten(0, 1)[places]

    def _logits(self, inputs: dict[str, torch.Tensor], places: torch.Tensor) -> torch.Tensor:
        head = self.model.cls.predictions
        return head.decoder((self.transform or head.transform)(self._states(inputs, places)))


def means_of(values: torch.Tensor, counts: Sequence[int]) -> torch.Tensor:
    """The mean of each run of `counts` values along the first axis, in float32."""
    values, sizes = values.float(), torch.tensor(counts, device=values.device)
    sums = values.new_zeros(len(counts), *values.shape[1:]).index_add(0, torch.repeat_interleave(sizes), values)
    return sums / sizes.view(-1, *[1] * (values.dim() - 1))

"""The mentions of the held-out passages, which a mention memory gets once the probe is over."""

from __future__ import annotations

import torch

from ..objectives.material import Material
from .encoding import TextVectors
from .target import CarryingModel
from .tensors import store_tensors


def tables_with_all_mentions(target: CarryingModel, material: Material) -> dict[str, torch.Tensor]:
    """For `carry`. Call it before training, so that the backbone encodes these as it did the others."""
    model, tokenizer = target.backbone.model, target.backbone.tokenizer
    passages = material.trained.passages + material.learned_last.passages
    vectors, entities = TextVectors(model, tokenizer, target.carried).of_mentions(
        passages, target.args.mentions_per_entity
    )
    # Each stored table ends with a row that stands for nothing.
    encoded = {name: table[:-1].cpu() for name, table in model.bert.store.named_buffers() if name.endswith("_vectors")}
    encoded["mention_vectors"] = vectors
    encoded["mention_entities"] = torch.as_tensor(target.knowledge.stand_ins)[entities]
    return store_tensors(model.config, target.carried, tokenizer, encoded)

"""Adding adapters that were trained elsewhere to a fusion."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path

from transformers import set_seed

from ...hub.card import write_card
from ...modeling import BertAdapterFusionQA
from ...training.loading import model_folder
from ...training.output import check_output_dir, whole_model
from ..backbone import load_backbone
from ..stock import save_stock_tokenizer
from .adapter_files import carry_over
from .adapterhub import ADAPTER_CONFIG, ADAPTER_PICKLE, ADAPTER_WEIGHTS, free_name, read_adapter

logger = logging.getLogger(__name__)


def join_adapters(model: str | Path, adapters: Sequence[str | Path], output_dir: str | Path) -> list[str]:
    """Write `model`, a BERT or one of our checkpoints, with these Pfeiffer adapters added. Returns all its groups.

    Each of `adapters` is a folder or a Hub model, as `save_adapter` of the `adapters` library writes it.
    """
    check_output_dir(output_dir)
    set_seed(0)
    backbone = load_backbone(model, BertAdapterFusionQA, dropout=0.0)
    encoder, config = backbone.model.bert, backbone.model.config
    earlier = list(config.group_names)
    for folder in adapters:
        about, weights = read_adapter(
            model_folder(str(folder), ADAPTER_CONFIG, ADAPTER_WEIGHTS, ADAPTER_PICKLE), config
        )
        name = free_name(about["name"], config.group_names)
        encoder.add_group(name, len(weights["0.down.weight"]))
        encoder.adapters_of(name).load_state_dict(weights)
        logger.info(
            f"{name!r} joins. Its own backbone, which must be this one, is {about.get('model_name') or 'not named'}."
        )
    backbone.note_infusion(
        "adapter_fusion", [{"name": f"the adapter {name}"} for name in config.group_names[len(earlier) :]]
    )
    with whole_model(output_dir) as target:
        carry_over(str(model), earlier, target)
        backbone.model.save_pretrained(target)
        save_stock_tokenizer(backbone.tokenizer, target)
    write_card(output_dir)
    return config.group_names

"""Adding adapters that were trained elsewhere to a fusion."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from transformers import set_seed

from ...hub.card import write_card
from ...hub.saved import CONFIG_FILE, Saved
from ...modeling import BertAdapterFusionQA
from ...training.loading import model_folder
from ...training.output import new_folder, whole_model
from ..backbone import load_backbone
from ..export import SETUP_FOLDER
from ..stock import save_stock_tokenizer
from .adapter_files import ADAPTERS_FOLDER, carry_over
from .adapterhub import ADAPTER_CONFIG, ADAPTER_PICKLE, ADAPTER_WEIGHTS, free_name, read_adapter

logger = logging.getLogger(__name__)


def join_adapters(model: str | Path, adapters: Sequence[str | Path], output_dir: str | Path) -> list[str]:
    """Write `model`, a BERT or one of our checkpoints, with these Pfeiffer adapters added. Returns all its groups.

    Each of `adapters` is a folder or a Hub model, as `save_adapter` of the `adapters` library writes it.
    """
    with new_folder(output_dir):
        return _join(model, adapters, output_dir)


def _join(model: str | Path, adapters: Sequence[str | Path], output_dir: str | Path) -> list[str]:
    set_seed(0)
    backbone = load_backbone(model, BertAdapterFusionQA, dropout=0.0)
    encoder = backbone.model.bert
    config = backbone.model.config
    earlier = list(config.group_names)
    sources = []
    datasets = []
    for adapter in adapters:
        folder = model_folder(str(adapter), ADAPTER_CONFIG, ADAPTER_WEIGHTS, ADAPTER_PICKLE)
        about, weights = read_adapter(folder, config)
        name = free_name(about["name"], config.group_names)
        encoder.add_group(name, len(weights["0.down.weight"]))
        encoder.adapters_of(name).load_state_dict(weights)
        logger.info(
            f"{name!r} joins. Its own backbone, which must be this one, is {about.get('model_name') or 'not named'}."
        )
        infusions = about.get("knowfuse_infusions") or _infusions_around(folder)
        sources.append(_as_source(name, infusions))
        datasets += [each for infusion in infusions for each in infusion["datasets"] if each not in datasets]
    backbone.note_infusion("adapter_fusion", sources, datasets)
    with whole_model(output_dir) as target:
        carry_over(str(model), earlier, target)
        backbone.model.save_pretrained(target)
        save_stock_tokenizer(backbone.tokenizer, target)
        backbone.sentence_modules.write(target)
    write_card(output_dir)
    return config.group_names


def _infusions_around(adapter: Path) -> list[dict[str, Any]]:
    """Format 1 notes them only in the checkpoint that the adapter lies in."""
    checkpoint = adapter.resolve().parent.parent
    is_inside = adapter.resolve().parent.name in (ADAPTERS_FOLDER, SETUP_FOLDER)
    return Saved(checkpoint).infusions if is_inside and (checkpoint / CONFIG_FILE).is_file() else []


def _as_source(name: str, infusions: list[dict[str, Any]]) -> dict[str, str]:
    """An adapter passes on the licences of what it was trained on."""
    source = {"name": f"the adapter {name}"}
    if any(infusion["has_umls"] for infusion in infusions):
        source["role"] = "UMLS"
    if licenses := dict.fromkeys(infusion["license"] for infusion in infusions if infusion["license"]):
        source["license"] = "; ".join(licenses)
    return source

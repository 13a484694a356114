"""Where the knowledge goes: into a whole masked language model, or into an adapter on a frozen BERT."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM

from ...errors import InputError
from ...modeling import MODEL_TYPES, BertAdapterFusionQA
from ...modeling.checkpoint import FORMAT_VERSION
from ...tokenization.plain_text import plain_copy
from ...training.loading import (
    copy_tokenizer,
    load_model,
    load_tokenizer,
    loading,
    model_folder,
    read_config,
    without_checkpoint_keys,
)
from ...training.output import write_json
from ..adapter_fusion.adapter_files import ADAPTERS_FOLDER, carry_over
from ..adapter_fusion.adapterhub import free_name, save_adapter, slug
from ..backbone import Backbone, load_backbone, start_mlm_head
from ..stock import save_stock_tokenizer
from .config import ObjectivesConfig
from .encoder import BertEncoder, Encoder

logger = logging.getLogger(__name__)

_NEEDED_TOKENS = ("cls_token", "sep_token", "pad_token", "mask_token")


class WholeModel:
    """What is saved is a stock checkpoint, with the backbone's own config, pooler and tokenizer."""

    def __init__(self, name: str, args: ObjectivesConfig) -> None:
        self.name, self.stored = name, read_config(name)
        config, tokenizer = _config_of(name, self.stored), load_tokenizer(name)
        if not (tokenizer.is_fast and all(getattr(tokenizer, key) for key in _NEEDED_TOKENS)):
            raise InputError(f"{name}: expected a fast tokenizer with tokens to start, separate, pad and mask")
        dropouts = [key for key, value in config.to_dict().items() if "dropout" in key and isinstance(value, float)]
        config.update(dict.fromkeys(dropouts, args.dropout))
        # Flash attention would hand ModernBERT's head its states in another shape.
        has_sdpa = transformers.MODEL_FOR_MASKED_LM_MAPPING[type(config)]._supports_sdpa
        attention = {"attn_implementation": "sdpa"} if has_sdpa else {}
        model, info = load_model(AutoModelForMaskedLM, name, config=config, dtype=torch.float32, **attention)
        is_bert = config.model_type == "bert"
        if any(key.endswith("weight") and "pooler" not in key for key in info["missing_keys"]):
            logger.info("The backbone has no MLM head, so it gets a new one, tied to its embeddings.")
            model.config.pretrained_mlm_head = False
            if is_bert:
                start_mlm_head(model.cls.predictions)
        self.backbone = Backbone.of(name, model, tokenizer, from_scratch=False)
        self.encoder = (BertEncoder if is_bert else Encoder)(model, tokenizer.pad_token_id)

    def write(self, folder: Path) -> None:
        model = self.backbone.model
        # transformers 5 would write a backbone's old "gamma" and "beta" back.
        model.save_pretrained(folder, state_dict=self._pooler() | model.state_dict(), save_original_format=False)
        # The backbone's own files, which either major version of transformers reads as it did before.
        ours = {
            "model_type": model.config.model_type,
            "architectures": [type(model).__name__],
            "dtype": "float32",
            "knowfuse_format_version": FORMAT_VERSION,
            "knowfuse_infusions": model.config.knowfuse_infusions,
        }
        write_json(folder / "config.json", without_checkpoint_keys(self.stored) | ours)
        # Servers want this file, which an old backbone lacks.
        plain_copy(self.backbone.tokenizer).save(str(folder / "tokenizer.json"))
        copy_tokenizer(self.name, folder)

    def _pooler(self) -> dict[str, torch.Tensor]:
        """A masked language model has none, and a classifier would start from a random one."""
        encoder, info = load_model(AutoModel, self.name, dtype=torch.float32)
        weights = {key: each for key, each in encoder.state_dict().items() if key.startswith("pooler")}
        prefix = encoder.base_model_prefix
        return {f"{prefix}.{key}": each for key, each in weights.items() if key not in info["missing_keys"]}


class NewAdapter:
    """What is saved is a `BertAdapterFusionQA`, with any adapters that the backbone had."""

    def __init__(self, name: str, args: ObjectivesConfig) -> None:
        self.name, self.backbone = name, load_backbone(name, BertAdapterFusionQA, args.dropout)
        model = self.backbone.model.requires_grad_(False)
        self.earlier = list(model.config.group_names)
        self.group = args.adapter or ""
        if free_name(self.group, self.earlier) != self.group:
            raise InputError(f"--adapter: {name} already has one called {self.group!r}; choose another name")
        model.bert.add_group(self.group, max(1, model.config.hidden_size // args.reduction_factor))
        model.bert.adapters_of(self.group).requires_grad_(True)
        for output in model.bert.outputs:
            output.active = [len(self.earlier)]
        self.encoder = BertEncoder(model, self.backbone.tokenizer.pad_token_id)

    def write(self, folder: Path) -> None:
        model = self.backbone.model
        carry_over(self.name, self.earlier, folder)
        save_adapter(model.bert, self.group, folder / ADAPTERS_FOLDER / slug(self.group), self.backbone.name)
        model.save_pretrained(folder)
        save_stock_tokenizer(self.backbone.tokenizer, folder)


def _config_of(name: str, stored: dict[str, Any]) -> Any:
    if stored.get("model_type") in MODEL_TYPES:
        way = "add --adapter NAME" if stored.get("group_names") else "give what `knowfuse export` makes of it"
        raise InputError(f"{name}: a stock model has no place for all that this checkpoint holds; {way}")
    folder = model_folder(name)
    with loading(name):
        config = AutoConfig.from_pretrained(str(folder), trust_remote_code=False)
    is_encoder = not (config.is_encoder_decoder or getattr(config, "is_decoder", False))
    if not is_encoder or type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING:
        raise InputError(f"{name}: the backbone must be a masked language model, and this is a {config.model_type!r}")
    return config

"""Loading a pretrained BERT into one of our model classes."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from transformers import AutoTokenizer, PretrainedConfig

from ..errors import InputError
from ..modeling import MODEL_TYPES

logger = logging.getLogger(__name__)

_DROPOUTS = ("hidden_dropout_prob", "attention_probs_dropout_prob")
_ABOUT_THE_OLD_CHECKPOINT = ("model_type", "architectures", "auto_map", "custom_pipelines", "dtype", "torch_dtype")
SPECIAL_TOKENS = ("unk_token", "sep_token", "pad_token", "cls_token", "mask_token")


@dataclass
class Backbone:
    name: str
    model: Any
    tokenizer: Any


def load_backbone(name_or_path: str | Path, model_class: Any, dropout: float) -> Backbone:
    """Raises `InputError` unless this is a BERT with all its encoder's weights."""
    name = str(name_or_path)
    stored = read_config(name)
    if stored.get("model_type", "bert") not in ("bert", *MODEL_TYPES) or stored.get("is_decoder"):
        raise InputError(f"{name}: the backbone must be a BERT encoder, and this is a {stored['model_type']!r} model")
    config = model_class.config_class(**without_checkpoint_keys(stored))
    own_dropouts = {key: getattr(config, key) for key in _DROPOUTS}
    config.update(dict.fromkeys(_DROPOUTS, dropout))
    tokenizer = load_tokenizer(name)
    with loading(name):
        model, info = model_class.from_pretrained(name, config=config, dtype=torch.float32, output_loading_info=True)
    model.config.update(own_dropouts)
    model.config.architectures = [model_class.__name__]

    if lacking := sorted(key for key in info["missing_keys"] if key.startswith(("bert.embeddings", "bert.encoder"))):
        raise InputError(f"{name}: not a whole BERT: {len(lacking)} weights are missing, such as {lacking[0]}")
    if len(tokenizer) <= len(tokenizer.all_special_ids) or not all(getattr(tokenizer, key) for key in SPECIAL_TOKENS):
        raise InputError(f"{name}: no tokenizer with a vocabulary and a mask token")
    if "cls.predictions.transform.dense.weight" in info["missing_keys"]:
        model.config.pretrained_mlm_head = False
        logger.info("The backbone has no MLM head, so it gets a new one, tied to its embeddings.")
        _start_mlm_head(model.cls.predictions)
    # Reports get published, so a folder goes by its last part.
    return Backbone(Path(name).resolve().name if Path(name).is_dir() else name, model, tokenizer)


def load_tokenizer(name: str) -> Any:
    try:
        with loading(name):
            return AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (TypeError, ImportError) as error:  # How transformers 4 reports a missing vocabulary.
        raise InputError(f"{name}: its tokenizer cannot be loaded; are the tokenizer's files there?") from error


def read_config(name: str) -> dict[str, Any]:
    with loading(name):
        stored, _ = PretrainedConfig.get_config_dict(name)
    if not stored:
        raise InputError(f"{name}: not a model: it has no config.json")
    return stored


def without_checkpoint_keys(config: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in config.items() if key not in _ABOUT_THE_OLD_CHECKPOINT and key[0] != "_"}


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Failures become one line, and reports on missing weights are left to the caller, who knows which matter."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        where = "the folder's model" if Path(name).is_dir() else "no such folder, and the Hub model"
        raise InputError(f"{name}: {where} cannot be loaded: {str(error).strip().splitlines()[0]}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)


@torch.no_grad()
def _start_mlm_head(head: Any) -> None:
    """Pass states through unchanged at first, so that they meet the embeddings as pretraining left them."""
    torch.nn.init.eye_(head.transform.dense.weight)
    head.transform.dense.bias.zero_()
    head.bias = head.decoder.bias = torch.nn.Parameter(torch.zeros(head.decoder.out_features))

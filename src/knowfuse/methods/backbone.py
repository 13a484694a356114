"""Loading a pretrained BERT into one of our model classes."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import BertModel, PreTrainedModel, PreTrainedTokenizerBase

from ..errors import InputError
from ..modeling import MODEL_TYPES
from ..training.loading import (
    hub_commit,
    load_model,
    load_tokenizer,
    model_digest,
    public_name,
    read_config,
    without_checkpoint_keys,
)
from ..training.sentence_modules import SentenceModules

logger = logging.getLogger(__name__)

_DROPOUTS = ("hidden_dropout_prob", "attention_probs_dropout_prob")
SPECIAL_TOKENS = ("unk_token", "sep_token", "pad_token", "cls_token", "mask_token")


@dataclass
class Backbone:
    """`commit` is None for a folder."""

    name: str
    commit: str | None
    digest: str
    from_scratch: bool
    model: Any
    tokenizer: Any
    sentence_modules: SentenceModules

    @classmethod
    def of(cls, name: str, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, from_scratch: bool) -> Backbone:
        """`model` and `tokenizer` were loaded from `name`."""
        # The later modules fit the weights that they were trained with.
        modules = SentenceModules() if from_scratch else SentenceModules.of(name)
        return cls(public_name(name), hub_commit(name), model_digest(name), from_scratch, model, tokenizer, modules)

    def note_infusion(
        self,
        method: str,
        sources: Sequence[Mapping[str, Any]],
        datasets: Sequence[Mapping[str, Any]] = (),
        license: str | None = None,
        digest: str | None = None,
        control: str | None = None,
    ) -> None:
        """In the config, so that every model made from this one knows what it holds, and under which licence."""
        used = [source for source in sources if source.get("role") != "not used"]
        noted = {
            "method": method,
            "backbone": self.name,
            "backbone_revision": self.commit,
            "from_scratch": self.from_scratch,
            "sources": [source.get("credit", source["name"]) for source in used],
            "datasets": list(datasets),
            "license": license or "; ".join(f"{each['name']}: {each['license']}" for each in used if "license" in each),
            "has_umls": any(source.get("role") == "UMLS" for source in used),
            "digest": digest,
            "control": control,
        }
        earlier = [] if self.from_scratch else getattr(self.model.config, "knowfuse_infusions", [])
        self.model.config.knowfuse_infusions = [*earlier, noted]


def load_backbone(name_or_path: str | Path, model_class: Any, dropout: float, from_scratch: bool = False) -> Backbone:
    """Raises `InputError` unless this is a BERT with all its encoder's weights, which `from_scratch` does not read."""
    name = str(name_or_path)
    config = model_class.config_class(**_settings_for(model_class.config_class, name))
    own_dropouts = {key: getattr(config, key) for key in _DROPOUTS}
    config.update(dict.fromkeys(_DROPOUTS, dropout))
    tokenizer = load_tokenizer(name)
    if not all(getattr(tokenizer, key) for key in SPECIAL_TOKENS):
        raise InputError(f"{name}: its tokenizer lacks one of BERT's special tokens")
    model = model_class(config) if from_scratch else _with_weights(name, model_class, config)
    model.config.update(own_dropouts)
    model.config.architectures = [model_class.__name__]
    return Backbone.of(name, model, tokenizer, from_scratch)


def _with_weights(name: str, model_class: Any, config: Any) -> Any:
    model, info = load_model(model_class, name, config=config, dtype=torch.float32)
    if "cls.predictions.transform.dense.weight" in info["missing_keys"]:
        model.config.pretrained_mlm_head = False
        logger.info("The backbone has no MLM head, so it gets a new one, tied to its embeddings.")
        start_mlm_head(model.cls.predictions)
    return model


def _settings_for(config_class: Any, name: str) -> dict[str, Any]:
    """The backbone's settings. Another method's checkpoint serves if it is a plain BERT inside."""
    stored = read_config(name)
    model_type = stored.get("model_type", "bert")
    if model_type not in ("bert", *MODEL_TYPES) or stored.get("is_decoder"):
        raise InputError(f"{name}: the backbone must be a BERT encoder, and this is a {model_type!r} model")
    settings = without_checkpoint_keys(stored)
    if model_type in ("bert", config_class.model_type):
        return settings
    if MODEL_TYPES[model_type].encoder_class is not BertModel:
        raise InputError(f"{name}: this method would lose the knowledge that the checkpoint holds; run it first")
    theirs = MODEL_TYPES[model_type].config_class().to_dict().keys() - config_class().to_dict().keys()
    return {key: value for key, value in settings.items() if key not in theirs}


@torch.no_grad()
def start_mlm_head(head: Any) -> None:
    """Pass states through unchanged at first, so that they meet the embeddings as pretraining left them."""
    torch.nn.init.eye_(head.transform.dense.weight)
    head.transform.dense.bias.zero_()
    head.bias = head.decoder.bias = torch.nn.Parameter(torch.zeros(head.decoder.out_features))

"""The models. Every other file here is copied into checkpoints, and imports only torch, transformers and its siblings.

Importing this package lets the Auto classes load those checkpoints without `trust_remote_code`.
"""

from importlib import import_module
from typing import Any

import transformers

from .configuration_long_answer import LongAnswerPromptConfig
from .modeling_long_answer import BertForLongAnswerPrompt
from .pipeline_long_answer import LongAnswerPipeline

__all__ = ["MODEL_CLASSES", "MODEL_TYPES", "BertForLongAnswerPrompt", "LongAnswerPipeline", "LongAnswerPromptConfig"]

MODEL_TYPES: set[str] = set()
MODEL_CLASSES: dict[str, Any] = {}


def _register(config: Any) -> None:
    transformers.AutoConfig.register(config.model_type, config, exist_ok=True)
    MODEL_TYPES.add(config.model_type)
    for auto_class, reference in config.auto_classes.items():
        if auto_class != "AutoConfig":
            module, name = reference.split(".")
            MODEL_CLASSES[name] = getattr(import_module(f".{module}", __name__), name)
            getattr(transformers, auto_class).register(config, MODEL_CLASSES[name], exist_ok=True)


_register(LongAnswerPromptConfig)

"""The models. Every other file here is copied into checkpoints, and imports only torch, transformers and its siblings.

Importing this package lets the Auto classes load those checkpoints without `trust_remote_code`.
"""

from importlib import import_module
from typing import Any

import transformers

from .configuration_adapter_fusion import AdapterFusionQAConfig
from .configuration_entities import EntityModelConfig
from .configuration_long_answer import LongAnswerPromptConfig
from .configuration_structure import StructureEmbeddingsConfig
from .modeling_adapter_fusion import BertAdapterFusionQA
from .modeling_entities import BertWithEntities
from .modeling_long_answer import BertForLongAnswerPrompt
from .modeling_structure import BertWithStructureEmbeddings
from .pipeline_fusion_qa import FusionQAPipeline
from .pipeline_long_answer import LongAnswerPipeline

__all__ = [
    "MODEL_CLASSES",
    "MODEL_TYPES",
    "AdapterFusionQAConfig",
    "BertAdapterFusionQA",
    "BertForLongAnswerPrompt",
    "BertWithEntities",
    "BertWithStructureEmbeddings",
    "EntityModelConfig",
    "FusionQAPipeline",
    "LongAnswerPipeline",
    "LongAnswerPromptConfig",
    "StructureEmbeddingsConfig",
]

# Each type's `AutoModel` class, and every class by its name.
MODEL_TYPES: dict[str, Any] = {}
MODEL_CLASSES: dict[str, Any] = {}


def _register(config: Any) -> None:
    transformers.AutoConfig.register(config.model_type, config, exist_ok=True)
    for auto_class, reference in config.auto_classes.items():
        if auto_class != "AutoConfig":
            module, name = reference.split(".")
            MODEL_CLASSES[name] = getattr(import_module(f".{module}", __name__), name)
            getattr(transformers, auto_class).register(config, MODEL_CLASSES[name], exist_ok=True)
    MODEL_TYPES[config.model_type] = MODEL_CLASSES[config.auto_classes["AutoModel"].split(".")[1]]


_register(AdapterFusionQAConfig)
_register(EntityModelConfig)
_register(LongAnswerPromptConfig)
_register(StructureEmbeddingsConfig)

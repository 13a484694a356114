"""The tokenizers. Every other file here is copied into checkpoints, like those of `knowfuse.modeling`."""

from transformers import AutoTokenizer, BertTokenizerFast

from ..modeling.configuration_adapter_fusion import AdapterFusionQAConfig
from ..modeling.configuration_entities import EntityModelConfig
from ..modeling.configuration_long_answer import LongAnswerPromptConfig
from ..modeling.configuration_structure import StructureEmbeddingsConfig
from .tokenization_entities import EntityTokenizer
from .tokenization_long_answer import LongAnswerTokenizer
from .tokenization_structure import StructureTokenizer

__all__ = ["EntityTokenizer", "LongAnswerTokenizer", "StructureTokenizer"]

AutoTokenizer.register(AdapterFusionQAConfig, fast_tokenizer_class=BertTokenizerFast, exist_ok=True)
AutoTokenizer.register(EntityModelConfig, fast_tokenizer_class=EntityTokenizer, exist_ok=True)
AutoTokenizer.register(LongAnswerPromptConfig, fast_tokenizer_class=LongAnswerTokenizer, exist_ok=True)
AutoTokenizer.register(StructureEmbeddingsConfig, fast_tokenizer_class=StructureTokenizer, exist_ok=True)

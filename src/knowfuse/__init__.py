"""Put your own knowledge into a pretrained encoder, and see whether it took."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wrapt import register_post_import_hook

from .errors import InputError

if TYPE_CHECKING:
    from .knowledge import Attribute, Lexicon, LexiconOptions, Sense
    from .knowledge.graphs import Graph, GraphOptions
    from .knowledge.grouping import Grouping, GroupingOptions
    from .methods.adapter_fusion import AdapterFusionConfig, AdapterFusionTrainer, join_adapters, rank_tails
    from .methods.export import export
    from .methods.long_answer import LongAnswerConfig, LongAnswerTrainer
    from .modeling import (
        AdapterFusionQAConfig,
        BertAdapterFusionQA,
        BertForLongAnswerPrompt,
        FusionQAPipeline,
        LongAnswerPipeline,
        LongAnswerPromptConfig,
    )
    from .tasks import Answerer, FinetuneConfig, FinetuneTrainer
    from .tokenization import LongAnswerTokenizer

__version__ = "0.1.0"

__all__ = [
    "AdapterFusionConfig",
    "AdapterFusionQAConfig",
    "AdapterFusionTrainer",
    "Answerer",
    "Attribute",
    "BertAdapterFusionQA",
    "BertForLongAnswerPrompt",
    "FinetuneConfig",
    "FinetuneTrainer",
    "FusionQAPipeline",
    "Graph",
    "GraphOptions",
    "Grouping",
    "GroupingOptions",
    "InputError",
    "Lexicon",
    "LexiconOptions",
    "LongAnswerConfig",
    "LongAnswerPipeline",
    "LongAnswerPromptConfig",
    "LongAnswerTokenizer",
    "LongAnswerTrainer",
    "Sense",
    "export",
    "join_adapters",
    "rank_tails",
]

# Importing torch takes seconds, and reading knowledge does not need it, so names are imported on first use.
_HOMES = {
    "knowledge": ("Attribute", "Lexicon", "LexiconOptions", "Sense"),
    "knowledge.graphs": ("Graph", "GraphOptions"),
    "knowledge.grouping": ("Grouping", "GroupingOptions"),
    "methods.adapter_fusion": ("AdapterFusionConfig", "AdapterFusionTrainer", "join_adapters", "rank_tails"),
    "methods.export": ("export",),
    "methods.long_answer": ("LongAnswerConfig", "LongAnswerTrainer"),
    "modeling": (
        "AdapterFusionQAConfig",
        "BertAdapterFusionQA",
        "FusionQAPipeline",
        "BertForLongAnswerPrompt",
        "LongAnswerPipeline",
        "LongAnswerPromptConfig",
    ),
    "tasks": ("Answerer", "FinetuneConfig", "FinetuneTrainer"),
    "tokenization": ("LongAnswerTokenizer",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _register_auto_classes(_transformers: object) -> None:
    import_module(".modeling", __name__)
    import_module(".tokenization", __name__)


# For the same reason the Auto classes learn of our models when transformers is imported, before us or after.
register_post_import_hook(_register_auto_classes, "transformers")

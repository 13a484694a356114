"""Put your own knowledge into a pretrained encoder, and see whether it took."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wrapt import register_post_import_hook

from .errors import InputError

if TYPE_CHECKING:
    from .comparison import Comparison, ComparisonConfig
    from .hub.publishing import publish
    from .hub.upload import Publication
    from .knowledge import Attribute, Lexicon, LexiconOptions, Sense
    from .knowledge.corpora import Corpus, CorpusOptions
    from .knowledge.entities import KnowledgeBase, MentionFinder
    from .knowledge.graphs import Graph, GraphOptions
    from .knowledge.grouping import Grouping, GroupingOptions
    from .knowledge.structures import StructureOptions, StructureTable
    from .methods.adapter_fusion import AdapterFusionConfig, AdapterFusionTrainer, join_adapters, rank_tails
    from .methods.entities import EntitiesConfig, EntitiesTrainer, edit
    from .methods.export import export
    from .methods.long_answer import LongAnswerConfig, LongAnswerTrainer
    from .methods.objectives import Example, Objective, ObjectivesConfig, ObjectivesTrainer, Row
    from .methods.structure import StructureConfig, StructureTrainer
    from .modeling import (
        AdapterFusionQAConfig,
        BertAdapterFusionQA,
        BertForLongAnswerPrompt,
        BertWithEntities,
        BertWithStructureEmbeddings,
        EntityModelConfig,
        FusionQAPipeline,
        LongAnswerPipeline,
        LongAnswerPromptConfig,
        StructureEmbeddingsConfig,
    )
    from .tasks.config import FinetuneConfig
    from .tasks.data import TaskData
    from .tasks.explainer import Explainer
    from .tasks.options import TaskOptions
    from .tasks.predictor import TaskPredictor
    from .tasks.trainer import FinetuneTrainer
    from .tokenization import EntityTokenizer, LongAnswerTokenizer, StructureTokenizer

__version__ = "0.1.0"

__all__ = [
    "AdapterFusionConfig",
    "AdapterFusionQAConfig",
    "AdapterFusionTrainer",
    "Attribute",
    "BertAdapterFusionQA",
    "BertForLongAnswerPrompt",
    "BertWithEntities",
    "BertWithStructureEmbeddings",
    "Comparison",
    "ComparisonConfig",
    "Corpus",
    "CorpusOptions",
    "EntitiesConfig",
    "EntitiesTrainer",
    "EntityModelConfig",
    "EntityTokenizer",
    "Example",
    "Explainer",
    "FinetuneConfig",
    "FinetuneTrainer",
    "FusionQAPipeline",
    "Graph",
    "GraphOptions",
    "Grouping",
    "GroupingOptions",
    "InputError",
    "KnowledgeBase",
    "Lexicon",
    "LexiconOptions",
    "LongAnswerConfig",
    "LongAnswerPipeline",
    "LongAnswerPromptConfig",
    "LongAnswerTokenizer",
    "LongAnswerTrainer",
    "MentionFinder",
    "Objective",
    "ObjectivesConfig",
    "ObjectivesTrainer",
    "Publication",
    "Row",
    "Sense",
    "StructureConfig",
    "StructureEmbeddingsConfig",
    "StructureOptions",
    "StructureTable",
    "StructureTokenizer",
    "StructureTrainer",
    "TaskData",
    "TaskOptions",
    "TaskPredictor",
    "edit",
    "export",
    "join_adapters",
    "publish",
    "rank_tails",
]

# Importing torch takes seconds, and reading knowledge does not need it, so names are imported on first use.
_HOMES = {
    "comparison": ("Comparison", "ComparisonConfig"),
    "hub.publishing": ("publish",),
    "hub.upload": ("Publication",),
    "knowledge": ("Attribute", "Lexicon", "LexiconOptions", "Sense"),
    "knowledge.corpora": ("Corpus", "CorpusOptions"),
    "knowledge.entities": ("KnowledgeBase", "MentionFinder"),
    "knowledge.graphs": ("Graph", "GraphOptions"),
    "knowledge.grouping": ("Grouping", "GroupingOptions"),
    "knowledge.structures": ("StructureOptions", "StructureTable"),
    "methods.adapter_fusion": ("AdapterFusionConfig", "AdapterFusionTrainer", "join_adapters", "rank_tails"),
    "methods.entities": ("EntitiesConfig", "EntitiesTrainer", "edit"),
    "methods.export": ("export",),
    "methods.long_answer": ("LongAnswerConfig", "LongAnswerTrainer"),
    "methods.objectives": ("Example", "Objective", "ObjectivesConfig", "ObjectivesTrainer", "Row"),
    "methods.structure": ("StructureConfig", "StructureTrainer"),
    "modeling": (
        "AdapterFusionQAConfig",
        "BertAdapterFusionQA",
        "FusionQAPipeline",
        "BertWithEntities",
        "EntityModelConfig",
        "BertForLongAnswerPrompt",
        "LongAnswerPipeline",
        "LongAnswerPromptConfig",
        "BertWithStructureEmbeddings",
        "StructureEmbeddingsConfig",
    ),
    "tasks.config": ("FinetuneConfig",),
    "tasks.data": ("TaskData",),
    "tasks.explainer": ("Explainer",),
    "tasks.options": ("TaskOptions",),
    "tasks.predictor": ("TaskPredictor",),
    "tasks.trainer": ("FinetuneTrainer",),
    "tokenization": ("EntityTokenizer", "LongAnswerTokenizer", "StructureTokenizer"),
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

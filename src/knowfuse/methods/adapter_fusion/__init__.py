"""Graph adapters: each group of a knowledge graph is taught to one small adapter, and a fusion joins them."""

from .config import AdapterFusionConfig
from .joining import join_adapters
from .prediction import rank_tails
from .trainer import AdapterFusionTrainer

__all__ = ["AdapterFusionConfig", "AdapterFusionTrainer", "join_adapters", "rank_tails"]

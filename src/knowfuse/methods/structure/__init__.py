"""Character structure: a masked language model also learns to rebuild Chinese characters from their parts."""

from .config import StructureConfig
from .examples import StructureCollator, StructureExamples
from .trainer import StructureTrainer

__all__ = ["StructureCollator", "StructureConfig", "StructureExamples", "StructureTrainer"]

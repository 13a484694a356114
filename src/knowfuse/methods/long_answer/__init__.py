"""Long-answer prompts: a masked language model learns a dictionary by filling in whole definitions and names."""

from .config import LongAnswerConfig
from .examples import LongAnswerCollator, LongAnswerExamples
from .trainer import LongAnswerTrainer

__all__ = ["LongAnswerCollator", "LongAnswerConfig", "LongAnswerExamples", "LongAnswerTrainer"]

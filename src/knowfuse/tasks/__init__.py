"""Fine-tuning, with one file per kind of task. A new kind is that file and a line in `kinds.py`."""

from .answering import Answerer
from .config import FinetuneConfig
from .trainer import FinetuneTrainer

__all__ = ["Answerer", "FinetuneConfig", "FinetuneTrainer"]

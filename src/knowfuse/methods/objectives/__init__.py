"""Training objectives that mix. `kinds/` has one file for each, and the rest is what they share."""

from . import kinds  # noqa: F401  (defining an objective registers it)
from .config import ObjectivesConfig
from .objective import OBJECTIVES, Example, Objective
from .spelling import Row
from .trainer import ObjectivesTrainer

__all__ = ["OBJECTIVES", "Example", "Objective", "ObjectivesConfig", "ObjectivesTrainer", "Row"]

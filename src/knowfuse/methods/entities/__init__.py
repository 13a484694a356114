"""Models that carry their knowledge, and look it up for each text. The mechanisms are in `modeling/entity_*.py`."""

from .config import EntitiesConfig
from .editing import edit
from .trainer import EntitiesTrainer

__all__ = ["EntitiesConfig", "EntitiesTrainer", "edit"]

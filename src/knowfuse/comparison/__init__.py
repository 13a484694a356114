"""Whether the knowledge helps a task: arms over seeds, statistics, a verdict and a report."""

from .comparison import Comparison
from .config import ComparisonConfig

__all__ = ["Comparison", "ComparisonConfig"]

"""`evaluate` modules that need no network. Scores are fractions.

Example:
    >>> load("classification").compute(predictions=["yes", "yes"], references=["yes", "no"])["accuracy"]
    0.5
"""

from .answers import CmrcScores, SquadScores
from .classification import ClassificationScores
from .sets import SetScores
from .similarity import SimilarityScores
from .tallied import TalliedMetric

METRICS: dict[str, type[TalliedMetric]] = {
    "classification": ClassificationScores,
    "similarity": SimilarityScores,
    "squad": SquadScores,
    "cmrc": CmrcScores,
    "sets": SetScores,
}


def load(name: str) -> TalliedMetric:
    return METRICS[name](keep_in_memory=True)

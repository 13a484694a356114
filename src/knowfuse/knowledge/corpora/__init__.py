"""Running text to train on, read as a stream."""

from .corpus import Corpus
from .options import CorpusOptions

__all__ = ["Corpus", "CorpusOptions"]

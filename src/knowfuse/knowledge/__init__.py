"""Knowledge as typed, checked records, and the readers that make them."""

from .lexicon import Lexicon
from .options import LexiconOptions
from .readers.files import read_passages
from .records import Attribute, Sense

__all__ = ["Attribute", "Lexicon", "LexiconOptions", "Sense", "read_passages"]

"""Entities with all that is known of them, their mentions in text, and wrong stand-ins for them."""

from .base import KnowledgeBase
from .facts import Facts
from .linking import Linker
from .mentions import Mention, MentionFinder
from .negatives import Negatives

__all__ = ["Facts", "KnowledgeBase", "Linker", "Mention", "MentionFinder", "Negatives"]

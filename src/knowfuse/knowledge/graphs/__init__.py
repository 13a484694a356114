"""`Graph`, and how files become one: `files` finds them, `roles` tells what each is, and `assembly` joins them."""

from .graph import Graph
from .options import GraphOptions

__all__ = ["Graph", "GraphOptions"]

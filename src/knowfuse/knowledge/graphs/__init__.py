"""`Graph`, and how files become one: `sources` sorts them, readers give `GraphPart`s, and `assembly` joins those."""

from .graph import Graph
from .options import GraphOptions

__all__ = ["Graph", "GraphOptions"]

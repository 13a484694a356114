"""How Chinese characters are built from parts."""

from .options import StructureOptions
from .table import StructureTable

__all__ = ["StructureOptions", "StructureTable"]

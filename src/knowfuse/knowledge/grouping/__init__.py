"""Cutting a graph into groups and choosing among them. Needs no model, so `knowfuse inspect` can show the result."""

from .options import GroupingOptions
from .plan import Group, Grouping

__all__ = ["Group", "Grouping", "GroupingOptions"]

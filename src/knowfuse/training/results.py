"""What `eval_results.json` has scores for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

# Each split's scores are under keys that begin so.
PREFIXES = {"validation": "eval", "test": "test"}


def scored_splits(results: Mapping[str, Any]) -> dict[str, str]:
    """The prefix of each split that has scores. A test set whose labels are hidden has none."""
    data = results.get("data", {})
    return {name: prefix for name, prefix in PREFIXES.items() if name in data and not data[name].get("hidden_labels")}

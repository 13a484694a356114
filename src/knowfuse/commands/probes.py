"""Probes in the terminal."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..figures import measured_model, probe_table, probe_verdict
from .display import print_table, say


def print_probes(measure: str, probes: Mapping[str, Mapping[str, Any]]) -> None:
    """A row for each probe that has questions, by its title."""
    (_, *headers), rows = probe_table(probes)
    if rows:
        print_table([measure, *headers], rows, numbers_from=1)


def print_verdict(probe: Mapping[str, Any]) -> None:
    say(
        f"On held-out questions: {probe_verdict(probe)} {measured_model(probe)}" if probe["n"] else probe_verdict(probe)
    )

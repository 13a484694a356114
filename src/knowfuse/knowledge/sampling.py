from __future__ import annotations

from dataclasses import dataclass

from ..settings import Checked, setting


@dataclass
class SamplingOptions(Checked):
    """How much of the knowledge is held out, and how much of the rest is trained on."""

    probe_fraction: float = setting(0.05, "Share of the knowledge that is trained on only after the probe.")
    max_probe_samples: int = setting(1200, "Stop holding out once the probe has this many questions.")
    train_fraction: float = setting(1.0, "Train on this share of the knowledge that is not held out.")
    max_train_samples: int | None = setting(None, "Train on at most this many records or triples.")

    def __post_init__(self) -> None:
        self.require(0 <= self.probe_fraction <= 0.5, "probe_fraction", "from 0 to 0.5")
        self.require(0 < self.train_fraction <= 1, "train_fraction", "above 0 and at most 1")
        self.require_positive("max_probe_samples", "max_train_samples")

    def takes_all(self, count: int) -> bool:
        """Whether all of so many items are trained on. If only a sample is, the held-out ones are no part of it."""
        return self.train_fraction == 1 and count <= (self.max_train_samples or count)

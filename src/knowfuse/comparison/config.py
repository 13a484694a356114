from __future__ import annotations

from dataclasses import dataclass

from ..settings import Checked, setting

DEFAULT_SEEDS = (42, 64, 128, 256, 512)


@dataclass
class ComparisonConfig(Checked):
    """What to compare."""

    output_dir: str = setting("", "A new folder, or that of an earlier comparison, whose finished runs are used.")
    method: str | None = setting(None, "How to infuse. Without it, --checkpoints are compared with the backbone.")
    arms: list[str] | None = setting(
        None, "Of backbone, infused, shuffled, plain_mlm and untrained_adapter. Default: all that the method has."
    )
    checkpoints: list[str] | None = setting(None, "Finished models to compare too, each as an arm.")
    seeds: list[int] | None = setting(None, f"Default: {' '.join(map(str, DEFAULT_SEEDS))}.")
    infuse_once: bool = setting(
        False, "Infuse with the first seed only. The verdict is then about that checkpoint alone."
    )
    test_fraction: float = setting(0.2, "With only --train_file, this share of it is the test set.")
    alpha: float = setting(0.05, "The chance of a false verdict that is allowed, over all tests together.")
    keep_models: bool = setting(False, "Save each fine-tuned model too.")

    def __post_init__(self) -> None:
        self.require(bool(self.output_dir), "output_dir", "given")
        self.require(bool(self.method or self.checkpoints), "method", "given, unless --checkpoints are")
        seeds = self.all_seeds
        self.require(len(set(seeds)) == len(seeds), "seeds", "different from each other")
        self.require(all(0 <= seed < 2**31 for seed in seeds), "seeds", "from 0 to 2147483647")
        self.require(0 < self.test_fraction <= 0.5, "test_fraction", "above 0 and at most 0.5")
        self.require(0 < self.alpha <= 0.2, "alpha", "above 0 and at most 0.2")

    @property
    def all_seeds(self) -> list[int]:
        return list(self.seeds or DEFAULT_SEEDS)

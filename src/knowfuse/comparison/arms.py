"""The models that are compared."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import InputError
from ..methods import trainer_for
from ..training.loading import public_name
from .config import ComparisonConfig

BACKBONE, INFUSED = "backbone", "infused"


@dataclass(frozen=True)
class Arm:
    """`infuse` and `finetune` replace the user's settings. Without `infuse`, the model is fine-tuned as it is."""

    name: str
    about: str
    infuse: Mapping[str, Any] | None = None
    finetune: Mapping[str, Any] = field(default_factory=dict)
    is_control: bool = False
    checkpoint: str | None = None
    infused_once: bool = False

    @property
    def is_one_checkpoint(self) -> bool:
        """Then what the arm scores is a fact about that checkpoint, and none about its knowledge."""
        return self.infused_once or self.checkpoint is not None


def arms_of(config: ComparisonConfig) -> list[Arm]:
    """The backbone comes first, and second the arm that the verdict is about."""
    arms = [Arm(BACKBONE, "the model as it is")]
    if config.method:
        method = trainer_for(config.method)
        plain = {**method.plain_mlm, "corrupt_fraction": 0.0}
        arms += [
            Arm(INFUSED, f"infused by {config.method}", {}),
            Arm("shuffled", "the same infusion, with the facts mixed up", {"corrupt_fraction": 1.0}, is_control=True),
            Arm("plain_mlm", f"plain MLM on {method.plain_mlm_text}, for the same steps", plain, is_control=True),
        ]
        if method.adds_adapters:
            untrained = {"untrained_adapter": True}
            arms.append(Arm("untrained_adapter", "one adapter that was taught nothing", None, untrained, True))
    if unknown := sorted(set(config.arms or ()) - {arm.name for arm in arms}):
        raise InputError(f"--arms: {unknown[0]!r} is not one of {', '.join(arm.name for arm in arms)}")
    arms = [arm for arm in arms if not (arm.is_control and config.arms) or arm.name in (config.arms or ())]
    arms = [replace(arm, infused_once=config.infuse_once and arm.infuse is not None) for arm in arms]
    for checkpoint in config.checkpoints or ():
        name, taken = public_name(checkpoint), {arm.name for arm in arms}
        name = next(each for each in (name, *(f"{name} ({at})" for at in range(2, len(arms) + 2))) if each not in taken)
        arms.append(Arm(name, "a finished checkpoint", checkpoint=checkpoint))
    return arms

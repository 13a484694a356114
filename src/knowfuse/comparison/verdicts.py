"""From the arms' scores to helped, hurt or cannot tell; or, where an arm is one checkpoint, to better or worse."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..hub.compared import CANNOT_TELL, FOR_A_CHECKPOINT, HELPED, HURT
from .arms import Arm
from .statistics import Estimate, Scores, holm

GAINS = (HELPED, FOR_A_CHECKPOINT[HELPED])
LOSSES = (HURT, FOR_A_CHECKPOINT[HURT])


@dataclass
class Difference:
    """`of_checkpoint` is whether an arm starts every seed from one checkpoint, whose luck no seed can show."""

    arm: str
    against: str
    estimate: Estimate
    of_checkpoint: bool = False
    corrected_p: float | None = None
    verdict: str = CANNOT_TELL

    def summary(self, alpha: float) -> dict[str, Any]:
        return {
            "arm": self.arm,
            "against": self.against,
            "mean": self.estimate.mean,
            "interval": self.estimate.interval(alpha),
            "p": self.estimate.p_value,
            "corrected_p": self.corrected_p,
            "verdict": self.verdict,
        }


@dataclass
class Judgement:
    """`deciding` is the difference that the verdict rests on, or that stands in the way of one."""

    verdict: str
    deciding: Difference
    differences: list[Difference]
    alpha_per_test: float

    @cached_property
    def would_tell(self) -> tuple[int, int] | None:
        """The seeds in all, and the multiple of the test rows, that would settle each difference that is in the way."""
        if self.deciding.verdict != CANNOT_TELL or not self.deciding.estimate.is_testable:
            return None
        own = [each for each in self.differences if each.arm == self.deciding.arm and each.verdict == CANNOT_TELL]
        # A loss needs no control to count, and one to a control leaves nothing to gain.
        in_the_way = own if self.deciding.estimate.mean > 0 else [self.deciding]
        needs = [need for each in in_the_way if (need := each.estimate.would_tell(self.alpha_per_test))]
        if len(needs) < len(in_the_way):
            return None
        return max(seeds for seeds, _ in needs), max(times for _, times in needs)


def judge(setups: Sequence[Mapping[str, Scores]], arms: Sequence[Arm], alpha: float) -> list[Judgement]:
    """The first arm is the backbone, and the second the one to judge. All tests are corrected together."""
    per_setup = [_differences(scores, arms) for scores in setups]
    tested = [each for differences in per_setup for each in differences if each.estimate.is_testable]
    for difference, p in zip(tested, holm([each.estimate.p_value or 0.0 for each in tested]), strict=True):
        difference.corrected_p = p
        if p < alpha:
            verdict = HELPED if difference.estimate.mean > 0 else HURT
            difference.verdict = FOR_A_CHECKPOINT[verdict] if difference.of_checkpoint else verdict
    return [_judgement(differences, alpha / max(1, len(tested))) for differences in per_setup]


def _differences(scores: Mapping[str, Scores], arms: Sequence[Arm]) -> list[Difference]:
    backbone, subject, *others = arms
    pairs = [(subject, backbone), *((subject, arm) for arm in others if arm.is_control)]
    pairs += [(arm, backbone) for arm in others]
    return [
        Difference(
            arm.name,
            against.name,
            Estimate.of(scores[arm.name] - scores[against.name]),
            of_checkpoint=arm.is_one_checkpoint or against.is_one_checkpoint,
        )
        for arm, against in pairs
    ]


def _judgement(differences: list[Difference], alpha_per_test: float) -> Judgement:
    """Knowledge helped only if it beat the backbone and every control, since training alone may beat the backbone."""
    first = differences[0]
    own = [each for each in differences if each.arm == first.arm]
    if first.verdict in LOSSES or all(each.verdict in GAINS for each in own):
        return Judgement(first.verdict, first, differences, alpha_per_test)
    unmet = [each for each in own if each.verdict not in GAINS]
    deciding = first if first.estimate.mean <= 0 else min(unmet, key=lambda each: _strength(each.estimate))
    return Judgement(CANNOT_TELL, deciding, differences, alpha_per_test)


def _strength(estimate: Estimate) -> float:
    return estimate.mean / max(estimate.error, 1e-12)

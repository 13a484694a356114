"""From the arms' scores to helped, hurt or cannot tell."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .statistics import Estimate, Scores, holm

HELPED, HURT, CANNOT_TELL = "helped", "hurt", "cannot tell"


@dataclass
class Difference:
    arm: str
    against: str
    estimate: Estimate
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


def judge(setups: Sequence[Mapping[str, Scores]], controls: Collection[str], alpha: float) -> list[Judgement]:
    """Each setup's first arm is the backbone, and its second the one to judge. All tests are corrected together."""
    per_setup = [_differences(scores, controls) for scores in setups]
    tested = [each for differences in per_setup for each in differences if each.estimate.is_testable]
    for difference, p in zip(tested, holm([each.estimate.p_value or 0.0 for each in tested]), strict=True):
        difference.corrected_p = p
        if p < alpha:
            difference.verdict = HELPED if difference.estimate.mean > 0 else HURT
    return [_judgement(differences, alpha / max(1, len(tested))) for differences in per_setup]


def _differences(scores: Mapping[str, Scores], controls: Collection[str]) -> list[Difference]:
    backbone, subject, *others = scores
    pairs = [(subject, backbone), *((subject, arm) for arm in others if arm in controls)]
    pairs += [(arm, backbone) for arm in others]
    return [Difference(arm, against, Estimate.of(scores[arm] - scores[against])) for arm, against in pairs]


def _judgement(differences: list[Difference], alpha_per_test: float) -> Judgement:
    """Knowledge helped only if it beat the backbone and every control, since training alone may beat the backbone."""
    first = differences[0]
    own = [each for each in differences if each.arm == first.arm]
    if first.verdict == HURT or all(each.verdict == HELPED for each in own):
        return Judgement(first.verdict, first, differences, alpha_per_test)
    unmet = [each for each in own if each.verdict != HELPED]
    deciding = first if first.estimate.mean <= 0 else min(unmet, key=lambda each: _strength(each.estimate))
    return Judgement(CANNOT_TELL, deciding, differences, alpha_per_test)


def _strength(estimate: Estimate) -> float:
    return estimate.mean / max(estimate.error, 1e-12)

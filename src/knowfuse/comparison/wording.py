"""Figures and verdicts in plain words. Scores are shown as points, from 0 to 100."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..figures import points, span
from ..hub.compared import CANNOT_TELL, FOR_A_CHECKPOINT, HELPED, HURT, ONE_CHECKPOINT
from .arms import BACKBONE, INFUSED
from .statistics import FEWEST_GROUPS
from .verdicts import GAINS, LOSSES, Difference, Judgement


def explain(judgement: Judgement, score: str, alpha: float, has_learned: bool = True) -> str:
    """A few sentences on one setup. `has_learned` is whether any arm beats a constant answer."""
    finding = _finding(judgement, score, alpha, has_learned)
    return f"{finding} {ONE_CHECKPOINT}" if judgement.differences[0].of_checkpoint else finding


def _finding(judgement: Judgement, score: str, alpha: float, has_learned: bool) -> str:
    first, deciding = judgement.differences[0], judgement.deciding
    subject = first.arm
    if first.arm == INFUSED:
        subject = "The infused checkpoint" if first.of_checkpoint else "The infused model"
    opening = f"{subject} {_against(first, alpha)}, by {score}."
    controls = [each.against for each in judgement.differences[1:] if each.arm == first.arm]
    if not has_learned:
        return f"{opening} No arm does better than a constant answer: fine-tune for longer, or at another rate."
    if judgement.verdict in GAINS:
        if not controls:
            return f"{opening} No control was run, so the gain may come from any further training."
        return f"{opening} It also beats each control: {', '.join(controls)}."
    if judgement.verdict in LOSSES:
        return f"{opening} That is more than chance explains."
    if first.estimate.seeds == 1:
        return f"{opening} One seed cannot show how much of that is chance: give --seeds three or more."
    if not first.estimate.is_testable:
        return f"{opening} The test set has under {FEWEST_GROUPS} independent rows, so no number of seeds would tell."
    is_alone_sure = (first.estimate.p_value or 0) < alpha
    chance = "Among this many tests, chance could explain that" if is_alone_sure else "Chance could explain that"
    if first.verdict in GAINS:
        conclusion = "" if first.of_checkpoint else ", so it may not be the knowledge's doing"
        doubt = f"That is more than chance, but it {_against(deciding, alpha)}{conclusion}."
    elif deciding is first:
        doubt = f"{chance}."
    else:
        doubt = f"{chance}, and it {_against(deciding, alpha)}."
    return " ".join(filter(None, [opening, doubt, _what_would_tell(judgement)]))


def summarize(setups: Sequence[dict[str, Any]], chosen: dict[str, Any] | None, of_checkpoint: bool) -> str:
    """A few sentences on the whole comparison."""
    if len(setups) == 1:
        return setups[0]["explanation"]
    counts = Counter(setup["verdict"] for setup in setups)
    verdicts = [*(FOR_A_CHECKPOINT.values() if of_checkpoint else (HELPED, HURT)), CANNOT_TELL]
    tally = f"Of the {len(setups)} setups: " + ", ".join(f"{each} {counts[each]}" for each in verdicts)
    if chosen:
        return f"Validation chose the setup '{chosen['name']}'. {chosen['explanation']} {tally}."
    return f"The setups differ in their task, so each has its own verdict. {tally}."


def _against(difference: Difference, alpha: float) -> str:
    mean, interval = difference.estimate.mean, difference.estimate.interval(alpha)
    other = "the backbone" if difference.against == BACKBONE else f"the {difference.against} control"
    within = f" ({1 - alpha:.0%} interval: {span(interval, signed=True)})" if interval else ""
    if points(abs(mean)) == "0.0":
        return f"scores the same as {other}{within}"
    return f"scores {points(abs(mean))} points {'above' if mean > 0 else 'below'} {other}{within}"


def _what_would_tell(judgement: Judgement) -> str:
    if judgement.deciding.verdict != CANNOT_TELL:
        return ""
    if not judgement.would_tell:
        return "That difference is too small for any practical number of seeds to tell."
    (seeds, times), now = judgement.would_tell, judgement.deciding.estimate.seeds
    more = f"{seeds - now} more seed{'s' * (seeds - now != 1)}"
    if times == 1:
        return f"If the scores so far hold, about {more} would tell."
    needed = f"a test set {times} times as large" + (f" and about {more}" if seeds > now else "")
    return f"More seeds alone would not tell: if the scores so far hold, it would take {needed}."

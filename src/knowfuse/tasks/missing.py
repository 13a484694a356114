"""Which values in a column of labels stand for no label."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection

from ..errors import InputError
from ..knowledge.decimals import is_number, number_in
from .options import TaskOptions
from .records import is_nested, text_of

# `datasets` and GLUE write it for a label that is not given.
MINUS_ONE = "-1"
_SELDOM_A_LABEL = ("nan", "null", "<na>", "#n/a")
# Beside "mild" and "severe", these may well be classes.
_MAYBE_A_LABEL = ("none", "n/a", "na")
# The rows with such a value, as a share of those of the rarest other class.
_STRAY, _AS_COMMON = 1 / 4, 2 / 3


def label_text(cell: object) -> str:
    """Empty for a list or an object. A spreadsheet's 1.0 is 1."""
    return "" if is_nested(cell) else re.sub(r"^(-?\d+)\.0+$", r"\1", text_of(cell))


def may_be_missing(label: str, options: TaskOptions) -> bool:
    is_usual = label.casefold() in (MINUS_ONE, *_SELDOM_A_LABEL, *_MAYBE_A_LABEL)
    return label not in (options.real_labels or ()) and (is_usual or label in (options.missing_labels or ()))


def missing_labels(name: str, counts: Counter[str], trained: Collection[str], options: TaskOptions) -> set[str]:
    """Of a split's classes, scores or terms. `trained` are those of training, and empty for training itself.

    Raises `InputError` for a value that could be either.
    """
    doubtful = [label for label in counts if may_be_missing(label, options) and label not in trained]
    others = Counter({label: counts[label] for label in (*counts, *trained) if not may_be_missing(label, options)})
    missing = set()
    for label in doubtful:
        if label in (options.missing_labels or ()):
            is_missing: bool | None = True
        elif label == MINUS_ONE:
            is_missing = _is_minus_one_missing(counts[label], others, is_training=not trained)
        else:
            is_missing = _is_word_missing(label, counts[label], others)
        if is_missing is None:
            raise InputError(
                f"{name}: {counts[label]:,} of {counts.total():,} rows have the label {label!r}, which may stand for "
                f"no label; give --missing_labels {label} if it does, or --real_labels {label} if it does not"
            )
        if is_missing:
            missing.add(label)
    return missing


def _is_word_missing(label: str, count: int, others: Counter[str]) -> bool | None:
    if all(map(is_number, others)):
        return True
    if label.casefold() in _SELDOM_A_LABEL:
        return _is_stray_or_alone(count, others) or None
    # No program writes a missing value so.
    return False if label == "none" else None


def _is_minus_one_missing(count: int, others: Counter[str], is_training: bool) -> bool | None:
    numbers = set(map(number_in, others))
    if not others.total() or None in numbers:
        return _is_stray_or_alone(count, others) or None
    if any(label.startswith("-") for label in others):
        return False
    if is_training and numbers == {1}:
        return False
    share = count / min((+others).values())
    # With -1, these are a scale that is as long on both sides.
    if is_training and numbers <= {0, 0.5, 1}:
        return False if share >= _AS_COMMON else None
    if is_training and all(map(str.isdecimal, others)):
        return share <= _STRAY or None
    return _is_stray_or_alone(count, others) or None


def _is_stray_or_alone(count: int, others: Counter[str]) -> bool:
    """`others` has a count of 0 for a label that only training has."""
    return not others.total() or count <= max(1, _STRAY * min((+others).values()))

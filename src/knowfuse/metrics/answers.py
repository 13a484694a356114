"""Exact match and F1 of an extracted answer, each against the reference that suits it best."""

from __future__ import annotations

import re
import string
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

import datasets
import numpy as np

from .tallied import TalliedMetric

_SQUAD_IGNORED = str.maketrans("", "", string.punctuation)
_CMRC_IGNORED = str.maketrans("", "", "-:_*^/\\~`+=，。：？！“”；’《》·、「」（）－～『』")
# CMRC's script leaves all but Chinese to NLTK, which sets these marks apart and keeps 3.5 and 1,000 whole.
_MARKS = r"\u4e00-\u9fa5,;@#$%&?!()\[\]{}<>\"‘"
_CMRC_TOKEN = re.compile(rf"(?:,(?=\d)|\.(?=\S)|[^\s.{_MARKS}])+|\S")


class SquadScores(TalliedMetric):
    """By SQuAD's rules: words in any order, without case, punctuation and articles. No references mean no answer."""

    prediction_type = datasets.Value("string")
    reference_type = datasets.Sequence(datasets.Value("string"))

    def normalized(self, answer: str) -> str:
        return " ".join(re.sub(r"\b(a|an|the)\b", " ", answer.lower().translate(_SQUAD_IGNORED)).split())

    def tokens(self, answer: str) -> list[str]:
        return answer.split()

    def shared(self, predicted: list[str], expected: list[str]) -> int:
        return (Counter(predicted) & Counter(expected)).total()

    def tally(self, predictions: Sequence[str], references: Sequence[Sequence[str]]) -> np.ndarray:
        rows = []
        for prediction, answers in zip(map(self.normalized, predictions), references, strict=True):
            expected = list(filter(None, map(self.normalized, answers))) or [""]
            rows.append((1, prediction in expected, max(self._f1(prediction, each) for each in expected)))
        return np.array(rows)

    def scores(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        return {"exact_match": totals[1] / totals[0], "f1": totals[2] / totals[0]}

    def _f1(self, prediction: str, answer: str) -> float:
        predicted, expected = self.tokens(prediction), self.tokens(answer)
        if not (predicted and expected):
            return float(predicted == expected)
        return 2 * self.shared(predicted, expected) / (len(predicted) + len(expected))


class CmrcScores(SquadScores):
    """By CMRC 2018's rules: each Chinese character is a token, and only the longest run of shared tokens counts."""

    def normalized(self, answer: str) -> str:
        return answer.lower().strip().translate(_CMRC_IGNORED)

    def tokens(self, answer: str) -> list[str]:
        return _CMRC_TOKEN.findall(answer)

    def shared(self, predicted: list[str], expected: list[str]) -> int:
        return SequenceMatcher(None, predicted, expected, autojunk=False).find_longest_match().size

"""A number for a pair of texts (STS-B) or for one, by regression."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import InputError
from ...knowledge.decimals import number_in
from ...knowledge.records import label_of
from ..columns import Columns, has_fractions
from ..items import Item, Split
from ..options import TaskOptions
from ..records import Records, text_of
from ..task import Prediction, Task

if TYPE_CHECKING:
    from ..inputs import Encoder, Example


@dataclass
class Similarity(Task):
    """The model's one logit is the score, on the user's own scale. Predictions stay within the training scores."""

    kind = "similarity"
    auto_class = "AutoModelForSequenceClassification"
    label_headers = ("similarity", "similarityscore", "relatedness", "相似度")
    vague_headers = ("score", "分数")
    shares_labels = True

    mean: float = 0.0
    spread: float = 1.0
    lowest: float = 0.0
    highest: float = 1.0
    is_whole: bool = False

    @classmethod
    def fits(cls, records: Records, columns: Columns) -> bool:
        """Whole numbers under another header are classes, as in KUAKE-QQR."""
        return has_fractions(records, columns.label) or (bool(columns.pair) and super().fits(records, columns))

    @classmethod
    def read_label(cls, place: str, cell: Any) -> float | None:
        if not (text := text_of(cell)):
            return None
        if (score := number_in(label_of(text))) is not None and math.isfinite(score):
            return score
        try:
            score = float(label_of(text).replace(",", "."))
        except ValueError:
            score = math.nan
        if not math.isfinite(score):
            raise InputError(
                f"{place}: the score {text!r} is not a number; write it with no unit or, if the labels are "
                "classes and no scores, give --task classification"
            )
        return score

    @classmethod
    def of(cls, train: Split, options: TaskOptions) -> Task:
        scores = np.array([row.label for row in train.rows])
        if not np.ptp(scores):
            raise InputError(f"{train.name}: every row has the score {scores[0]:g}")
        mean, spread, lowest, highest = (float(figure(scores)) for figure in (np.mean, np.std, np.min, np.max))
        return cls([], train.columns, mean, spread, lowest, highest, is_whole=not (scores % 1).any())

    def are_placeholders(self, labels: Sequence[float]) -> bool:
        """Nothing correlates with a constant."""
        return len(labels) > 1 and len(set(labels)) == 1

    @property
    def logit_names(self) -> list[str]:
        return ["score"]

    def start_head(self, layer: Any) -> None:
        layer.weight.mul_(self.spread)
        layer.bias.fill_(self.mean)

    def examples(self, item: Item, encoder: Encoder) -> list[Example]:
        inputs = encoder.pair(item.text, item.pair)
        return [inputs if item.label is None else {**inputs, "labels": item.label}]

    def decode(self, item: Item, logits: np.ndarray) -> Prediction:
        return {"prediction": min(max(logits.item(), self.lowest), self.highest)}

    @property
    def metric(self) -> str:
        return "similarity"

    @property
    def score_names(self) -> tuple[str, ...]:
        return ("spearman", "accuracy") if self.is_whole else ("spearman",)

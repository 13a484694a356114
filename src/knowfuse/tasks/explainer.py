"""Finding out which of its adapters a fine-tuned model's answers owe something to."""

from __future__ import annotations

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..modeling import FusionQAPipeline
from .data import check_labels
from .items import Item
from .options import TaskOptions
from .predictor import TaskPredictor
from .reading import SplitReader

logger = logging.getLogger(__name__)


class Explainer(TaskPredictor):
    """For a model with adapters that was tuned for classification or multiple choice.

    Example:
        >>> Explainer("tuned").explain("Does aspirin prevent stroke?", "...")["groups"]
    """

    def __init__(self, checkpoint: str | Path) -> None:
        super().__init__(checkpoint)
        if not getattr(self.model.config, "group_names", None):
            raise InputError(f"{self.name}: has no adapters to explain; fine-tune a --method adapter_fusion checkpoint")
        if not self.task.has_classes:
            raise InputError(f"{self.name}: is tuned for {self.task.kind}; only a choice of one label is explained")
        self.pipeline = FusionQAPipeline(model=self.model, tokenizer=self.encoder.tokenizer, device=self.model.device)

    def explain(self, question: str, context: str = "", options: tuple[str, ...] = ()) -> dict[str, Any]:
        """The answer with its fusion weights, and its probability with each adapter alone and left out."""
        self.task.check(item := Item("the question", question, context, tuple(options)), self.encoder)
        if len(self.encoder.parts(item, self.task.is_question)) > 1:
            logger.warning(f"This explains the first {self.encoder.max_length} tokens. `knowfuse predict` reads all.")
        explanation = self.pipeline(_as_input(item), details=True)
        return explanation | self._over_subsets(lambda: self.pipeline(_as_input(item))["scores"][explanation["answer"]])

    def ablate(self, rows: Any, **options: Any) -> dict[str, Any]:
        """The task's scores on labelled rows: with all adapters and with none, and with each alone and left out."""
        split = SplitReader(TaskOptions(**options), self.task).read(rows, "test")
        if split.hidden_labels:
            raise InputError(f"{split.name}: no row has a label to score; `knowfuse predict` labels such a file")
        check_labels(split, self.task)
        if split.skips.counts:
            logger.warning(f"{split.name}: skipped {split.skips}")

        def scores() -> dict[str, float]:
            return self.task.scores([each["prediction"] for each in self.run(split.rows, "Scoring")], split.rows)

        with_all, weights = scores(), [self.pipeline(_as_input(row))["groups"] for row in split.rows]
        return {
            "data": split.summary(),
            "metric": self.task.score_names[0],
            "all": with_all,
            "groups": {name: float(np.mean([each[name] for each in weights])) for name in weights[0]},
            **self._over_subsets(scores),
        }

    def _over_subsets(self, measure: Callable[[], Any]) -> dict[str, Any]:
        def using(groups: list[str]) -> Any:
            with self.model.using_groups(groups):
                return measure()

        names = self.model.config.group_names
        return {
            "alone": {name: using([name]) for name in names},
            "left_out": {name: using([other for other in names if other != name]) for name in names},
            "no_adapters": using([]),
        }


def _as_input(item: Item) -> dict[str, Any]:
    return {"question": item.text, "context": item.pair, "options": list(item.options)}

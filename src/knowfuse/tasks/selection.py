"""Early stopping."""

from __future__ import annotations

import logging
import math
from typing import Any

from tqdm.contrib.logging import logging_redirect_tqdm
from transformers import TrainerCallback

logger = logging.getLogger(__name__)


class KeepBest(TrainerCallback):
    """Stops when the validation score no longer rises, and leaves the model with the weights that scored best.

    They are kept in memory. `Trainer`'s own way reads them from disk, and skips a stock BERT's layer norms if its
    checkpoint has their old names.
    """

    def __init__(self, metric: str, patience: int) -> None:
        self.metric, self.patience = metric, patience
        self.history: list[dict[str, float]] = []
        self.best: dict[str, float] = {}
        self.weights: dict[str, Any] = {}
        self.waited = 0

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        control.should_evaluate |= args.eval_strategy == "steps" and state.global_step >= state.max_steps

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: Any, model: Any, **kwargs: Any) -> None:
        scores = {"epoch": state.epoch, **{key: each for key, each in metrics.items() if not _is_about_speed(key)}}
        self.history.append(scores)
        key = f"eval_{self.metric}"
        if math.isfinite(scores["eval_loss"]) and (not self.best or scores[key] > self.best[key]):
            self.best, self.waited = scores, 0
            self.weights = {name: weight.to("cpu", copy=True) for name, weight in model.state_dict().items()}
        else:
            self.waited += 1
        with logging_redirect_tqdm([logging.getLogger("knowfuse")]):
            logger.info(f"Epoch {state.epoch:.3g}: validation {self.metric} {scores[key]:.3f}")
        control.should_training_stop |= self.waited >= self.patience

    def on_train_end(self, args: Any, state: Any, control: Any, model: Any, **kwargs: Any) -> None:
        if self.weights:
            model.load_state_dict(self.weights)
            self.weights = {}


def _is_about_speed(key: str) -> bool:
    return key.endswith(("_runtime", "_per_second", "_time"))

"""Asking a checkpoint many questions, with errors that say which question is at fault."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from ...errors import InputError
from ...modeling import LongAnswerPipeline
from ...training.checkpoints import load_checkpoint

BATCH_SIZE = 32


class Predictor:
    def __init__(self, checkpoint: str | Path) -> None:
        model, tokenizer = load_checkpoint(checkpoint)
        try:
            self.pipeline = LongAnswerPipeline(model=model, tokenizer=tokenizer)
        except ValueError as error:
            raise InputError(f"{checkpoint}: {error}") from error
        self.needs: tuple[str, ...] = tokenizer.prompt_builder.needs

    def rank(self, queries: Mapping[str, dict[str, str]], top_k: int, **candidates: Any) -> Iterator[dict[str, Any]]:
        """`queries` are keyed by their place. All are checked before the first is answered."""
        for place, query in queries.items():
            try:
                self.pipeline.preprocess(query, **candidates)
            except ValueError as error:
                raise InputError(f"{place}: {error}") from error
        asked = list(queries.values())
        for start in tqdm(range(0, len(asked), BATCH_SIZE), desc="Predicting", delay=2):
            yield from self.pipeline(
                asked[start : start + BATCH_SIZE], batch_size=BATCH_SIZE, top_k=top_k, **candidates
            )

"""Asking a checkpoint many questions, in batches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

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

    def rank(
        self, queries: Sequence[dict[str, str]], top_k: int, **candidates: list[str] | None
    ) -> Iterator[dict[str, Any] | InputError]:
        """For each query, its ranked candidates by slot, or the reason why it cannot be asked."""
        for start in range(0, len(queries), BATCH_SIZE):
            batch = queries[start : start + BATCH_SIZE]
            faults = [self._fault(query, candidates) for query in batch]
            sound = [query for query, fault in zip(batch, faults, strict=True) if not fault]
            answers = iter(self.pipeline(sound, batch_size=BATCH_SIZE, top_k=top_k, **candidates) if sound else ())
            yield from (fault or next(answers) for fault in faults)

    def _fault(self, query: dict[str, str], candidates: dict[str, list[str] | None]) -> InputError | None:
        try:
            self.pipeline.preprocess(query, **candidates)
        except ValueError as error:
            return InputError(str(error))
        return None

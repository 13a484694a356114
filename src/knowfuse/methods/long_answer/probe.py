"""Asking the model about records, before and after training."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from random import Random
from statistics import fmean
from typing import Any

from ...knowledge import Attribute
from ...knowledge.records import Record
from ...modeling.pipeline_long_answer import score_prompts
from ...tokenization.long_answer_prompts import PromptBuilder
from ...tokenization.plain_text import split_at_name
from ..ranking import Outcome, accuracy, rank_figures
from .baselines import baseline_scores
from .questions import Questions

EXAMPLES_SHOWN = 4
EXAMPLE_LENGTH = 120

Outcomes = dict[str, list[Outcome]]


class Probe:
    """Each question ranks all of the lexicon's candidates: a word's senses, or every entity and category."""

    def __init__(self, records: Sequence[Record], builder: PromptBuilder) -> None:
        self.records, self.builder, self.slots = records, builder, builder.settings.slots
        questions, random = Questions(builder, builder.known), Random(0)
        asked = [questions.ask(record, random) for record in records]
        self.prompts = [prompt for prompt, _ in asked]
        self.right = {slot: [labels[index] for _, labels in asked] for index, slot in enumerate(self.slots)}

    def __len__(self) -> int:
        return len(self.records)

    def run(self, model: Any, batch_size: int, progress: Any) -> Outcomes:
        order = sorted(range(len(self)), key=lambda row: len(self.prompts[row].input_ids))
        found = {}
        for start in range(0, len(order), batch_size):
            rows = order[start : start + batch_size]
            results = score_prompts(model, self.builder, [self.prompts[row] for row in rows])
            for row, scores in zip(rows, results, strict=True):
                found[row] = {slot: Outcome.of(scores[slot].numpy(), self.right[slot][row]) for slot in self.slots}
            progress.update(len(rows))
        return {slot: [found[row][slot] for row in range(len(self))] for slot in self.slots}

    def report(self, before: Outcomes, after: Outcomes, train: Sequence[Record]) -> dict[str, Any]:
        """The headline is the first slot's accuracy, beside the best of the baselines."""
        slots: dict[str, Any] = {
            slot: {
                "candidates": fmean(len(prompt.candidates[slot].names) for prompt in self.prompts),
                "baselines": self._baselines(slot, train),
                "before": rank_figures(before[slot]),
                "after": rank_figures(after[slot]),
            }
            for slot in self.slots
        }
        first = self.slots[0]
        return {
            "metric": f"{first}_accuracy",
            "n": len(self),
            "baseline": max(slots[first]["baselines"].values()),
            "before": accuracy(before[first]),
            "after": accuracy(after[first]),
            "slots": slots,
            "examples": [self._example(row, before[first], after[first]) for row in self._example_rows()],
        }

    def _baselines(self, slot: str, train: Sequence[Record]) -> dict[str, float]:
        questions = [
            (record, prompt.candidates[slot].names) for record, prompt in zip(self.records, self.prompts, strict=True)
        ]
        outcomes = defaultdict(list)
        for predictors, right in zip(baseline_scores(slot, train, questions), self.right[slot], strict=True):
            for name, scores in predictors.items():
                outcomes[name].append(Outcome.of(scores, right))
        return {name: accuracy(each) for name, each in outcomes.items()}

    def _example_rows(self) -> range:
        """Evenly spaced, and not picked for how they went."""
        return range(0, len(self), max(1, len(self) // EXAMPLES_SHOWN))[:EXAMPLES_SHOWN]

    def _example(self, row: int, before: list[Outcome], after: list[Outcome]) -> dict[str, str]:
        record, slot = self.records[row], self.slots[0]
        names = self.prompts[row].candidates[slot].names
        if isinstance(record, Attribute):
            question = "___".join(split_at_name(record.text, record.entity))
        else:
            question = f"{record.word}: {record.sentence}"
        return {
            "question": question[:EXAMPLE_LENGTH],
            "answer": getattr(record, slot),
            "before": names[before[row].top],
            "after": names[after[row].top],
        }

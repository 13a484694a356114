"""Asking the model about records, and the predictors that need no training about the same."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean
from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm

from ...knowledge import Attribute
from ...knowledge.records import Record
from ...modeling import BertForLongAnswerPrompt
from ...modeling.pipeline_long_answer import score_prompts
from ...tokenization.plain_text import split_at_name
from ..gains import probe_result
from ..ranking import Outcome, rank_figures
from ..untouched import Untouched
from .baselines import Baselines
from .questions import Questions
from .split import group_of

EXAMPLES_SHOWN = 4
EXAMPLE_LENGTH = 120
UNTRAINED_PROMPTS = "backbone_with_untrained_prompts"
# The factors that calibration tries, and the fewest questions that can tell them apart.
SCALES = torch.logspace(-6, 3, 37, base=2)
FEWEST_TO_CALIBRATE = 100

# By slot, or by predictor: how each question went.
Outcomes = dict[str, list[Outcome]]


@dataclass
class Untrained:
    """One slot's outcomes without training, by predictor."""

    no_model: Outcomes
    backbone: Outcomes

    @property
    def best_of_backbone(self) -> list[Outcome]:
        return max(self.backbone.values(), key=lambda outcomes: _hits(outcomes).sum())


@dataclass
class Answers:
    """A model's outcomes by slot, and the factor for its first slot's scores that makes the right answers likeliest."""

    outcomes: Outcomes
    calibration: float


class Probe:
    """Each question ranks all of the lexicon's candidates: a word's senses, or every entity and category."""

    def __init__(self, records: Sequence[Record], questions: Questions) -> None:
        self.records = records
        self.builder = questions.builder
        self.slots = self.builder.settings.slots
        random = Random(0)
        asked = [questions.ask(record, random) for record in records]
        self.prompts = [prompt for prompt, _ in asked]
        self.right = {slot: [labels[index] for _, labels in asked] for index, slot in enumerate(self.slots)}

    def __len__(self) -> int:
        return len(self.records)

    def run(self, model: BertForLongAnswerPrompt, batch_size: int, progress: tqdm) -> Answers:
        order = sorted(range(len(self)), key=lambda row: len(self.prompts[row].input_ids))
        found = {}
        first = self.slots[0]
        log_likelihoods = torch.zeros(len(SCALES))
        for start in range(0, len(order), batch_size):
            rows = order[start : start + batch_size]
            results = score_prompts(model, self.builder, [self.prompts[row] for row in rows])
            for row, scores in zip(rows, results, strict=True):
                found[row] = {slot: Outcome.of(scores[slot].numpy(), self.right[slot][row]) for slot in self.slots}
                log_likelihoods += (SCALES[:, None] * scores[first]).log_softmax(1)[:, self.right[first][row]]
            progress.update(len(rows))
        outcomes = {slot: [found[row][slot] for row in range(len(self))] for slot in self.slots}
        return Answers(outcomes, SCALES[log_likelihoods.argmax()].item() if len(self) >= FEWEST_TO_CALIBRATE else 1.0)

    def run_untrained(self, slot: str, known: Sequence[Record], backbone: Untouched) -> Untrained:
        if not self.records:
            return Untrained({}, {})
        names = [prompt.candidates[slot].names for prompt in self.prompts]
        baselines = Baselines(slot, known, list(zip(self.records, names, strict=True)))

        def outcomes(predictors: dict[str, Iterator[np.ndarray]]) -> Outcomes:
            return {name: list(map(Outcome.of, each, self.right[slot])) for name, each in predictors.items()}

        return Untrained(outcomes(baselines.without_model()), outcomes(baselines.with_backbone(backbone)))

    def result(self, slot: str, untrained: Untrained, after: Outcomes, model: str) -> dict[str, Any]:
        """One slot's accuracy beside the best that needs no training. `model` says which model `after` is of."""
        return probe_result(
            f"{slot}_accuracy",
            _hits(after[slot]),
            {name: _hits(each) for name, each in untrained.no_model.items()},
            {name: _hits(each) for name, each in untrained.backbone.items()},
            groups=np.array(list(map(group_of, self.records))),
            model=model,
        )

    def report(self, untrained: dict[str, Untrained], after: Outcomes, model: str) -> dict[str, Any]:
        """The headline is the first slot's result."""
        results = {slot: self.result(slot, untrained[slot], after, model) for slot in self.slots}
        first = self.slots[0]
        if not self.records:
            return results[first]
        slots = {
            slot: {
                **results[slot],
                "candidates": fmean(len(prompt.candidates[slot].names) for prompt in self.prompts),
                "before": rank_figures(untrained[slot].best_of_backbone),
                "after": rank_figures(after[slot]),
            }
            for slot in self.slots
        }
        before = untrained[first].best_of_backbone
        examples = [self._example(row, before, after[first]) for row in self._example_rows()]
        return {**results[first], "slots": slots, "examples": examples}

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


def _hits(outcomes: Sequence[Outcome]) -> np.ndarray:
    return np.array([outcome.hit for outcome in outcomes])

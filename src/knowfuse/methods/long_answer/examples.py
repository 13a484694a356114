"""The training examples and their collator. With the model, they also train under the stock `Trainer`."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import torch

from ...knowledge.records import Record
from ...tokenization.long_answer_prompts import Prompt, PromptBuilder
from ...tokenization.padding import PADDING, pad_rows
from ...training.examples import Examples
from ..masking import mask_tokens
from .config import LongAnswerConfig
from .questions import Questions


@dataclass
class Example:
    prompt: Prompt
    labels: Sequence[int]
    mlm_targets: Sequence[int]

    @property
    def input_ids(self) -> list[int]:
        return self.prompt.input_ids


def passage_of(record: Record) -> str:
    """The record's running text: its sentence or fact, or else its definition."""
    return record[2] or record[1]


class LongAnswerExamples(Examples):
    """One example per record or part of a long one, then `mlm_ratio` times as many of plain MLM on their texts."""

    def __init__(self, records: Sequence[Record], questions: Questions, tokenizer: Any, args: LongAnswerConfig) -> None:
        self.records, self.objective = records, args.objective
        self.builder: PromptBuilder = tokenizer.prompt_builder
        self.vocabulary_size = len(tokenizer)
        self.questions = questions
        seed = args.seed if args.data_seed is None else args.data_seed
        self.parts = [(record, part) for record in self.records for part in self.questions.parts(record)]
        super().__init__(len(self.parts) + math.floor((args.mlm_ratio or 0) * len(self.parts)), seed)

    def asked_by(self, questions: Questions) -> LongAnswerExamples:
        """The same examples, with other candidates."""
        examples = copy.copy(self)
        examples.questions = questions
        return examples

    def build(self, index: int, random: Random) -> Example:
        if index >= len(self.parts):
            return self._masked(self.builder.plain(passage_of(random.choice(self.records))), random)
        record, part = self.parts[index]
        if self.objective != "answer":
            filled = self.builder.build(record._asdict(), {}, part, bare=self.objective == "mlm")
            return self._masked(filled.input_ids, random)
        prompt, labels = self.questions.ask(record, random, part)
        return Example(prompt, labels, [PADDING] * len(prompt.input_ids))

    def _masked(self, ids: list[int], random: Random) -> Example:
        inputs, targets = mask_tokens(ids, self.builder.mask_id, self.vocabulary_size, random)
        return Example(Prompt(inputs), [0] * len(self.builder.settings.slots), targets)


class LongAnswerCollator:
    def __init__(self, tokenizer: Any) -> None:
        self.builder: PromptBuilder = tokenizer.prompt_builder

    def __call__(self, examples: Sequence[Example]) -> dict[str, Any]:
        return {
            **self.builder.pad([example.prompt for example in examples]),
            "labels": torch.tensor([example.labels for example in examples]),
            "mlm_targets": pad_rows([example.mlm_targets for example in examples]),
        }

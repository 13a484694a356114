"""The long-answer and structure methods, beside `BertForMaskedLM` under `Trainer` on the same tokens."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import transformers

from . import trainers
from .timing import Setup, epoch_seconds, floor_seconds, seconds

# An infusion's default, which spares the peer the random numbers too.
NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
Trainers = Callable[[int], Any]


def long_answer(setup: Setup) -> None:
    """Cropping is our default, and no part of the peer. Only the first two pairs read the same tokens."""
    whole = transformers.AutoConfig.from_pretrained(setup.chinese).max_position_embeddings // 2

    def trainer(context: int | None, number: int) -> Any:
        return trainers.long_answer(setup, seed=number, max_train_samples=setup.count(58), max_context_length=context)

    def row(example: Any) -> dict[str, Any]:
        """The right answer's tokens at the slot. A stock head has no virtual tokens, so one token stands for them."""
        labels, prompt = list(example.mlm_targets), example.prompt
        for slot, right in zip(prompt.slot_positions, example.labels, strict=False):
            for at, token in zip(prompt.slot_positions[slot], prompt.candidates[slot].ids[right].tolist(), strict=True):
                labels[at] = max(token, 1)
        return {"input_ids": [max(token, 1) for token in example.input_ids], "labels": labels}

    cropped, uncropped = partial(trainer, None), partial(trainer, whole)
    _compare(setup, "long-answer training, whole sentences", uncropped, uncropped, row)
    _compare(setup, "long-answer training, both sides cropped", cropped, cropped, row)
    _compare(setup, "long-answer training, only ours cropped", cropped, uncropped, row)


def structure(setup: Setup) -> None:
    def trainer(number: int) -> Any:
        return trainers.structure(setup, seed=number, max_train_samples=setup.count(16))

    def row(example: Any) -> dict[str, Any]:
        return {"input_ids": example.input_ids, "labels": example.labels}

    _compare(setup, "structure training", trainer, trainer, row)
    texts = list(trainers.corpus_in(setup.data)) * setup.count(4)
    ours, base = trainer(0).processing_class, transformers.AutoTokenizer.from_pretrained(setup.chinese)
    sides = (lambda number, each=each: seconds(partial(each, truncation=True), texts) for each in (ours, base))
    setup.compare("structure tokenizer", *sides)


def _compare(setup: Setup, work: str, ours: Trainers, source: Trainers, row: Callable[[Any], dict[str, Any]]) -> None:
    """The peer's rows are `source`'s examples. They are built before its clock starts, and ours while it runs."""

    @cache
    def examples_of(trainer: Trainers, number: int) -> tuple[list[Any], int]:
        made = trainer(number)
        return list(made.train_dataset), made.args.train_batch_size

    backbone = transformers.AutoModel.from_pretrained(setup.chinese, **NO_DROPOUT)
    tokenizer = transformers.AutoTokenizer.from_pretrained(setup.chinese)
    collator = transformers.DataCollatorForTokenClassification(tokenizer)

    def in_vocabulary(example: Any) -> dict[str, Any]:
        known, unknown = len(tokenizer), tokenizer.unk_token_id
        return {name: [each if each < known else unknown for each in ids] for name, ids in row(example).items()}

    def peer(number: int) -> float:
        examples, size = examples_of(source, number)
        args = transformers.TrainingArguments(**setup.settings(seed=number, per_device_train_batch_size=size))
        model = transformers.BertForMaskedLM.from_pretrained(setup.chinese, **NO_DROPOUT)
        return epoch_seconds(transformers.Trainer(model, args, collator, list(map(in_vocabulary, examples))))

    def floor(number: int) -> float:
        examples, size = examples_of(ours, number)
        return floor_seconds(setup, backbone, sum(len(each.input_ids) for each in examples), len(examples), size)

    setup.compare(work, lambda number: epoch_seconds(ours(number)), peer, floor)

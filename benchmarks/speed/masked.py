"""The long-answer and structure methods, beside `BertForMaskedLM` under `Trainer` on the same tokens."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import transformers

import knowfuse

from .timing import QUIET, Setup, epoch_seconds, floor_seconds, seconds

# An infusion's default, which spares the peer the random numbers too.
NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}


def long_answer(setup: Setup, context: int | None = None) -> None:
    """`context` is the most tokens of a sentence that both sides read. None is the method's default."""
    lexicon = knowfuse.Lexicon.load(setup.data / "wsp" / "val.txt")

    def trainer(number: int) -> Any:
        args = _settings(setup, number, max_train_samples=setup.count(58), max_context_length=context)
        return knowfuse.LongAnswerTrainer(setup.chinese, knowfuse.LongAnswerConfig(**args), lexicon)

    def row(example: Any) -> dict[str, Any]:
        """The right answer's tokens at the slot. A stock head has no virtual tokens, so one token stands for them."""
        labels, prompt = list(example.mlm_targets), example.prompt
        for slot, right in zip(prompt.slot_positions, example.labels, strict=False):
            for at, token in zip(prompt.slot_positions[slot], prompt.candidates[slot].ids[right].tolist(), strict=True):
                labels[at] = max(token, 1)
        return {"input_ids": [max(token, 1) for token in example.input_ids], "labels": labels}

    _compare(setup, f"long-answer training, {'whole' if context else 'cropped'} sentences", trainer, row)


def structure(setup: Setup) -> None:
    corpus = knowfuse.Corpus.load(setup.data / "chnsenticorp" / "train.tsv", text_column="text_a")
    table, base = knowfuse.StructureTable.load(), transformers.AutoTokenizer.from_pretrained(setup.chinese)

    def trainer(number: int) -> Any:
        args = knowfuse.StructureConfig(**_settings(setup, number, max_train_samples=setup.count(16)))
        return knowfuse.StructureTrainer(setup.chinese, args, table, corpus=corpus)

    _compare(setup, "structure training", trainer, lambda each: {"input_ids": each.input_ids, "labels": each.labels})
    texts, ours = list(corpus) * setup.count(4), trainer(0).processing_class
    sides = (lambda number, each=each: seconds(partial(each, truncation=True), texts) for each in (ours, base))
    setup.compare("structure tokenizer", *sides)


def _settings(setup: Setup, number: int, **own: Any) -> dict[str, Any]:
    return {"output_dir": tempfile.mkdtemp(dir=setup.scratch), "seed": number, "num_train_epochs": 1, **QUIET, **own}


def _compare(setup: Setup, work: str, trainer: Callable[[int], Any], row: Callable[[Any], dict[str, Any]]) -> None:
    """The peer's rows are built before its clock starts, and ours while it runs."""
    trainer = cache(trainer)
    backbone = transformers.AutoModel.from_pretrained(setup.chinese, **NO_DROPOUT)
    tokenizer = transformers.AutoTokenizer.from_pretrained(setup.chinese)
    collator = transformers.DataCollatorForTokenClassification(tokenizer)

    def in_vocabulary(example: Any) -> dict[str, Any]:
        known, unknown = len(tokenizer), tokenizer.unk_token_id
        return {name: [each if each < known else unknown for each in ids] for name, ids in row(example).items()}

    def peer(number: int) -> float:
        size, rows = trainer(number).args.train_batch_size, list(map(in_vocabulary, trainer(number).train_dataset))
        args = transformers.TrainingArguments(**_settings(setup, number, per_device_train_batch_size=size))
        model = transformers.BertForMaskedLM.from_pretrained(setup.chinese, **NO_DROPOUT)
        return epoch_seconds(transformers.Trainer(model, args, collator, rows))

    def floor(number: int) -> float:
        examples = trainer(number).train_dataset
        return floor_seconds(backbone, sum(examples.lengths), len(examples), trainer(number).args.train_batch_size)

    setup.compare(work, lambda number: epoch_seconds(trainer(number)), peer, floor)

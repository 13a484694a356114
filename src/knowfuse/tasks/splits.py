"""Training, validation and test questions that do not overlap."""

from __future__ import annotations

import logging
import os
from collections import defaultdict
from pathlib import Path
from random import Random
from typing import Any

from ..errors import InputError
from ..knowledge.options import FileOptions
from .questions import Questions
from .readers import read_questions
from .readers.pubmedqa import ANSWER_KEY_FILE, QUESTIONS_FILE

logger = logging.getLogger(__name__)


def read_splits(train: Any, validation: Any, test: Any, options: FileOptions) -> dict[str, Questions]:
    """The splits that were given. A question that is in two of them stays in the later one."""
    splits = {"train": read_questions(train, options)}
    for name, source in (("validation", validation), ("test", test)):
        if source is not None:
            splits[name] = read_questions(source, options, splits["train"].rows)
    if key := _pubmedqa_answer_key(train):
        published = read_questions(key, options, splits["train"].rows)
        _drop_overlap(splits["train"], published, "test")
        if not any(ANSWER_KEY_FILE in split.name for split in splits.values()) and "test" not in splits:
            logger.info(f"The questions that {ANSWER_KEY_FILE} names are the test set.")
            splits["test"] = published
    for split in splits.values():
        split.drop("no label", [row for row in split.rows if not row.label])
    for earlier, later in (("train", "test"), ("train", "validation"), ("validation", "test")):
        if earlier in splits and later in splits:
            _drop_overlap(splits[earlier], splits[later], later)
    for name, split in splits.items():
        if not split.rows:
            raise InputError(f"{split.name}: no questions are left for the {name} set ({split.skips})")
    return splits


def split_off_validation(train: Questions, fraction: float, seed: int) -> Questions:
    """Move a share of each label's questions out of `train`. Rows that ask the same go together."""
    by_label: dict[str, dict[tuple[str, ...], None]] = defaultdict(dict)
    for row in train.rows:
        by_label[row.label.casefold()][row.content] = None
    random = Random(seed)
    chosen = {
        content
        for _, contents in sorted(by_label.items())
        for content in random.sample(sorted(contents), min(len(contents) - 1, max(1, round(fraction * len(contents)))))
    }
    if not chosen:
        raise InputError(f"{train.name}: too few questions to set some aside; give --validation_file")
    rows = [row for row in train.rows if row.content in chosen]
    train.drop("set aside for validation", rows)
    return Questions(train.name, rows)


def _drop_overlap(earlier: Questions, later: Questions, name: str) -> None:
    contents = {row.content for row in later.rows}
    earlier.drop(f"in the {name} set", [row for row in earlier.rows if row.content in contents])


def _pubmedqa_answer_key(train: Any) -> Path | None:
    """Half of PubMedQA's one file is its test set, and only the file beside it says which half."""
    for source in train if isinstance(train, list | tuple) else [train]:
        if isinstance(source, str | os.PathLike) and Path(source).name == QUESTIONS_FILE:
            key = Path(source).expanduser().with_name(ANSWER_KEY_FILE)
            return key if key.is_file() else None
    return None

"""Training, validation and test questions that do not overlap."""

from __future__ import annotations

import logging
from collections import defaultdict
from pathlib import Path
from random import Random
from typing import Any

from ..errors import InputError
from ..knowledge.options import FileOptions
from ..knowledge.readers import is_path
from .questions import Questions
from .readers import read_questions
from .readers.pubmedqa import ANSWER_KEY_FILE, QUESTIONS_FILE, answer_key_ids, beside

logger = logging.getLogger(__name__)


def read_splits(train: Any, validation: Any, test: Any, options: FileOptions) -> dict[str, Questions]:
    """The splits that were given. A question that is in two of them stays in the later one."""
    splits = {"train": read_questions(train, options)}
    for name, source in (("validation", validation), ("test", test)):
        if source is not None:
            splits[name] = read_questions(source, options, splits["train"].rows)
    _protect_pubmedqa_test_set(splits, [train, validation], options)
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
    taken = {identity for row in later.rows for identity in row.identities}
    earlier.drop(f"in the {name} set", [row for row in earlier.rows if row.identities & taken])


def _protect_pubmedqa_test_set(splits: dict[str, Questions], sources: list[Any], options: FileOptions) -> None:
    """Half of PubMedQA's one file is its test set, and only the file beside it says which half."""
    paths = [
        Path(each).expanduser()
        for source in sources
        for each in (source if isinstance(source, list | tuple) else [source])
        if is_path(each)
    ]
    keys = [key for path in paths if (key := beside(path, ANSWER_KEY_FILE))]
    # Where the user validates on that half, it is theirs to do.
    guarded = [split for name, split in splits.items() if name != "test" and ANSWER_KEY_FILE not in split.name]
    rows = [row for split in guarded for row in split.rows]
    if keys and {row.id for row in rows} & answer_key_ids(keys[0], options):
        published = read_questions(keys[0], options, rows)
        for split in guarded:
            _drop_overlap(split, published, "test")
        if "test" not in splits and len(guarded) == len(splits):
            logger.info(f"The questions that {keys[0].name} names are the test set.")
            splits["test"] = published
    elif len(splits) == 1 and QUESTIONS_FILE in splits["train"].name:
        logger.warning(
            f"No {ANSWER_KEY_FILE} lies beside {QUESTIONS_FILE}, so PubMedQA's test questions are trained on."
        )

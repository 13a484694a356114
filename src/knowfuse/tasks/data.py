"""A task, with training, validation and test rows that do not overlap."""

from __future__ import annotations

import copy
import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from ..errors import InputError
from .items import Item, Split
from .options import TaskOptions
from .readers.pubmedqa import ANSWER_KEY_FILE, QUESTIONS_FILE, answer_key_ids, beside
from .reading import SplitReader
from .task import Task

logger = logging.getLogger(__name__)

SPLITS = ("train", "validation", "test")


@dataclass(repr=False)
class TaskData:
    """Methods that change the splits return a copy.

    Example:
        >>> data = TaskData.load("train.tsv", test="dev.tsv")
        >>> data.task.kind, len(data.splits["train"].rows)
        ('classification', 1500)
    """

    task: Task
    splits: dict[str, Split]
    options: TaskOptions

    @classmethod
    def load(cls, train: Any, validation: Any = None, test: Any = None, **options: Any) -> TaskData:
        """Each is one or more files, a Hub data set or a table in memory. `options` are the fields of `TaskOptions`.

        A row that is in two of them stays in the later one.
        """
        reader = SplitReader(settings := TaskOptions(**options))
        given = zip(SPLITS, (train, validation, test), strict=True)
        splits = {name: reader.read(source, name) for name, source in given if source is not None}
        _protect_pubmedqa_test_set(splits, reader)
        for earlier, later in (("train", "test"), ("train", "validation"), ("validation", "test")):
            if earlier in splits and later in splits:
                _drop_overlap(splits[earlier], splits[later], later)
        require_rows(splits)
        assert reader.kind, "the first file settles it"
        task = reader.kind.of(splits["train"], settings)
        _skip_untrainable(splits["train"], task)
        if "test" in splits:
            _hide_placeholders(splits["test"], task)
        for split in splits.values():
            check_labels(split, task)
        return cls(task, splits, settings)

    def with_split_off(self, name: str, fraction: float, seed: int) -> TaskData:
        """Move a share of the training rows to a new split: whole groups, and as much of each class."""
        data, rows = self._copy(), self.splits["train"].rows
        key = dict(zip(rows, self.task.groups(rows), strict=True)).__getitem__
        chosen = {
            group
            for groups in self._strata(key, seed)
            for group in groups[: min(len(groups) - 1, max(1, round(fraction * len(groups))))]
        }
        train = data.splits["train"]
        moved = train.drop(lambda row: f"set aside for the {name} set" if key(row) in chosen else None)
        if not moved:
            raise InputError(f"{train.name}: too few rows to set some aside; give --{name}_file")
        data.splits[name] = Split(train.name, moved, columns=train.columns, datasets=train.datasets)
        return data._refitted()

    def with_fewer(self, fraction: float, at_most: int | None, seed: int) -> TaskData:
        """Keep a share of the training rows, and as much of each class. A smaller share is part of a larger one."""
        data, rows = self._copy(), self.splits["train"].rows
        count = max(1, min(round(fraction * len(rows)), at_most or len(rows)))
        position = {id(row): at for at, row in enumerate(rows)}
        strata = self._strata(lambda row: position[id(row)], seed)
        by_turn = sorted((turn / len(each), at) for each in strata for turn, at in enumerate(each))
        kept = {at for _, at in by_turn[:count]}
        data.splits["train"].drop(lambda row: None if position[id(row)] in kept else "beyond the share to train on")
        return data._refitted() if count < len(rows) else data

    def digest(self) -> str:
        """The same for the same task and rows, whatever their files are called."""
        digest = hashlib.sha256(repr(self.task.stored()).encode())
        for name, split in sorted(self.splits.items()):
            digest.update(name.encode())
            for row in split.rows:
                digest.update(repr(replace(row, place="")).encode())
        return digest.hexdigest()

    def summary(self) -> dict[str, Any]:
        """For each split: the rows that were read and skipped, and what the labels are like."""
        return {name: self._summary(self.splits[name]) for name in SPLITS if name in self.splits}

    def balance(self, values: list[Any]) -> dict[str, int]:
        counts = Counter(values)
        return {label: counts[label] for label in self.task.labels}

    def _summary(self, split: Split) -> dict[str, Any]:
        if split.hidden_labels:
            return split.summary()
        summary = {
            **split.summary(),
            "out_of_reach": sum(map(self.task.out_of_reach, split.rows)),
            "flawed": dict(Counter(row.flaw for row in split.rows if row.flaw)),
        }
        if self.task.has_classes:
            summary["labels"] = self.balance(list(map(self.task.reference, split.rows)))
        return summary

    def _strata(self, key: Callable[[Item], Any], seed: int) -> list[list[Any]]:
        """The training rows' distinct keys in random order, by the class of each key's first row."""
        class_of: dict[Any, str] = {}
        for row in self.splits["train"].rows:
            class_of.setdefault(key(row), self.task.reference(row) if self.task.has_classes else "")
        strata = defaultdict(list)
        for each in Random(seed).sample(sorted(class_of), len(class_of)):
            strata[class_of[each]].append(each)
        return list(strata.values())

    def _copy(self) -> TaskData:
        train = self.splits["train"]
        return replace(self, splits={**self.splits, "train": replace(train, skips=copy.deepcopy(train.skips))})

    def _refitted(self) -> TaskData:
        """The task must not know the labels of rows that left training. Classes stay, so that the same rows count."""
        return self if self.task.has_classes else replace(self, task=self.task.of(self.splits["train"], self.options))


def check_labels(split: Split, task: Task) -> None:
    """Raises `InputError` where a score would tell of a misread file, and not of the model."""
    for row in split.rows:
        task.check_labelled(row)
    if split.hidden_labels:
        return
    if len(split.rows) > 1 and task.are_placeholders([row.label for row in split.rows]):
        raise InputError(f"{split.name}: every row has the same label, so no score on it would mean anything")
    if flawed := [row for row in split.rows if row.flaw]:
        _refuse_if_most(flawed, len(split.rows), flawed[0].flaw)
    if task.has_classes and all(map(task.out_of_reach, split.rows)):
        first = split.rows[0]
        _refuse_if_most(split.rows, len(split.rows), f"label that no training row has ({first.label!r})")


def _skip_untrainable(split: Split, task: Task) -> None:
    if dropped := split.drop(task.why_skip):
        _refuse_if_most(dropped, len(dropped) + len(split.rows), task.why_skip(dropped[0]) or "")


def _refuse_if_most(rows: list[Item], total: int, fault: str) -> None:
    if 2 * len(rows) > total:
        raise InputError(f"{rows[0].place}: {fault}; {len(rows):,} of the {total:,} rows are like that")


def _hide_placeholders(test: Split, task: Task) -> None:
    if not test.hidden_labels and task.are_placeholders([row.label for row in test.rows]):
        test.rows = [replace(row, label=None) for row in test.rows]
        test.hidden_labels = True


def require_rows(splits: dict[str, Split]) -> None:
    for name, split in splits.items():
        if not split.rows:
            hint = "; `knowfuse predict` labels a file that has none" if split.skips.counts["no label"] else ""
            raise InputError(f"{split.name}: no rows are left for the {name} set ({split.skips}){hint}")


def _drop_overlap(earlier: Split, later: Split, name: str) -> None:
    taken = {identity for row in later.rows for identity in row.identities}
    earlier.drop(lambda row: f"in the {name} set" if row.identities & taken else None)


def _protect_pubmedqa_test_set(splits: dict[str, Split], reader: SplitReader) -> None:
    """Half of PubMedQA's one file is its test set, and only the file beside it says which half."""
    paths = [file for name, split in splits.items() if name != "test" for file in split.files]
    keys = [key for path in paths if (key := beside(path, ANSWER_KEY_FILE))]
    # Where the user validates on that half, it is theirs to do.
    guarded = [split for name, split in splits.items() if name != "test" and ANSWER_KEY_FILE not in split.name]
    if keys and {row.id for split in guarded for row in split.rows} & answer_key_ids(keys[0], reader.options):
        published = reader.read(keys[0], "test")
        for split in guarded:
            _drop_overlap(split, published, "test")
        if "test" not in splits and len(guarded) == len(splits):
            logger.info(f"The questions that {keys[0].name} names are the test set.")
            splits["test"] = published
    elif len(splits) == 1 and QUESTIONS_FILE in splits["train"].name:
        logger.warning(
            f"No {ANSWER_KEY_FILE} lies beside {QUESTIONS_FILE}, so PubMedQA's test questions are trained on."
        )

"""Which triples are for dev and test: a file's name may say so, or its folder's, or a column."""

from __future__ import annotations

import re
from dataclasses import replace

from ..headed import Headed
from ..table import Row

_WORDS = {
    "dev": "dev|devel|development|val|valid|validation|eval|evaluation|验证|驗證|开发|開發",
    "test": "test|testing|测试|測試",
}
_TRAIN = re.compile("train|training|训练集?|訓練集?")
_BETWEEN_WORDS = re.compile("(?<=[a-z])(?=[A-Z])")


def split_in(name: str, whole: bool = False) -> str:
    """ "dev" or "test" if that is a word of `name` or, with `whole`, all of it. Otherwise empty."""
    words = _BETWEEN_WORDS.sub("_", name.split(".")[0] if whole else name).lower()
    find = re.fullmatch if whole else re.search
    found = (split for split, each in _WORDS.items() if find(f"(?<![a-z])({each})_?(set|data|集)?(?![a-z])", words))
    return max(found, default="")


def by_split_column(table: Headed) -> dict[str, Headed]:
    """The table's rows by their split. Those to train on are under the empty name, as are all if no column tells."""
    for at in range(len(table.header)):
        labels = table.values(at)
        splits = {label: split_in(label, whole=True) for label in set(labels)} if len(set(labels)) < 9 else {}
        is_named = at == table.find(["split", "set", "subset", "fold", "partition"])
        if any(splits.values()) and (is_named or any(_TRAIN.fullmatch(label.lower()) for label in splits)):
            rows: dict[str, list[Row]] = {split: [] for split in sorted(splits.values())}
            for row, label in zip(table.rows, labels, strict=True):
                rows[splits[label]].append(row)
            return {
                split: replace(table, rows=each, rows_above=[] if split else table.rows_above)
                for split, each in rows.items()
            }
    return {"": table}

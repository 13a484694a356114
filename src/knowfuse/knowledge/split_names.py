"""The split that the name of a file, a folder or a column's value stands for."""

from __future__ import annotations

import re

_WORDS = {
    "dev": "dev|devel|development|val|valid|validation|eval|evaluation|验证|驗證|开发|開發",
    "test": "test|testing|测试|測試",
}
TRAIN = re.compile("(?<![a-z])(train|training|训练集?|訓練集?)_?(set|data)?(?![a-z])")
_BETWEEN_WORDS = re.compile("(?<=[a-z])(?=[A-Z])")


def split_in(name: str, whole: bool = False) -> str:
    """ "dev" or "test" if that is a word of `name` or, with `whole`, all of it. Otherwise empty."""
    words = _BETWEEN_WORDS.sub("_", name.split(".")[0] if whole else name).lower()
    find = re.fullmatch if whole else re.search
    found = (split for split, each in _WORDS.items() if find(f"(?<![a-z])({each})_?(set|data|集)?(?![a-z])", words))
    return max(found, default="")

"""JSON and JSON Lines, told apart by their content and not by their name."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..headers import canonical, kind_of
from ..limits import check_value
from ..options import FileOptions
from ..table import Row, Table
from .files import read_text

# In a mapping, other keys that could name an entity ("drug") are facts about the one that the outer key names.
_OWN_NAMES = ("name", "term", "word", "entity", "名称", "词", "术语")
_NOT_SPACE = re.compile(r"\S")
# Half of a pair, as where a text was cut inside an emoji, is no character that can be tokenized or saved.
_HALF_PAIR = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)

JsonValues = list[tuple[str, Any]]


def json_values(path: Path, options: FileOptions) -> JsonValues:
    """The file's one value, or that of each line, with its place."""
    try:
        text = read_text(path, options.encoding, has_lines=False)
        values = list(_values(without_half_pairs(text)))
    except json.JSONDecodeError as error:
        raise InputError(f"{path.name}, line {error.lineno}: not valid JSON: {error.msg}") from error
    except RecursionError as error:
        raise InputError(f"{path.name}: the JSON is nested too deeply") from error
    for place, value in values:
        check_value(value, f"{path.name}, {place}")
    return values


def without_half_pairs(text: str) -> str:
    return _HALF_PAIR.sub(lambda match: match[1] or "\ufffd", text)


def read_json(path: Path, options: FileOptions) -> Table:
    """A file that is one object may be a lexicon in one of several layouts."""
    return json_table(path, json_values(path, options), _items)


def json_table(path: Path, values: JsonValues, items_of: Callable[[Any], list[Any]] | None = None) -> Table:
    """A row per line or, in a file that is one value, per item of it."""
    if len(values) == 1:
        items = _split_frame(values[0][1]) or (items_of or _listed)(values[0][1])
        values = [(f"item {number}", item) for number, item in enumerate(items, 1)]
    if all(isinstance(value, list) for _, value in values):
        return Table(path.name, [Row.of(place, value) for place, value in values])
    for place, value in values:
        if not isinstance(value, dict):
            raise InputError(f"{path.name}, {place}: expected an object with a key for each column")
    return Table.of_mappings(path.name, values)


def _values(text: str) -> Iterator[tuple[str, Any]]:
    # Numbers stay as they were typed: 1e5 may be a name.
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=_keep_repeated_keys, strict=False)
    line, start, end = 1, 0, 0
    while following := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, following.start())
        start = following.start()
        value, end = decoder.raw_decode(text, start)
        yield f"line {line}", value


def _keep_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    grouped: dict[str, list[Any]] = {}
    for key, value in pairs:
        grouped.setdefault(key, []).append(value)
    return {key: values[0] if len(values) == 1 else values for key, values in grouped.items()}


def _split_frame(document: Any) -> list[dict[str, Any]]:
    """The rows of pandas' `orient="split"`, which has the columns' names once. Empty for any other document."""
    if not isinstance(document, dict) or document.keys() - {"index"} != {"columns", "data"}:
        return []
    names, rows = document["columns"], document["data"]
    if not (isinstance(names, list) and isinstance(rows, list)):
        return []
    if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
        return []
    return [dict(zip(map(str, names), row, strict=True)) for row in rows]


def _listed(document: Any) -> list[Any]:
    """A list of rows, bare or under one key; or else the one row that the file holds."""
    if isinstance(document, dict):
        lists = [
            each for each in document.values() if isinstance(each, list) and each and isinstance(each[0], dict | list)
        ]
        return lists[0] if len(lists) == 1 else [document]
    return document if isinstance(document, list) else [document]


def _items(document: Any) -> list[Any]:
    """The records of a file that is one JSON value."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    # Keys that are mostly headers make this one record, or a table stored by column.
    if 2 * sum(kind_of(key) is not None for key in document) > len(document) > 1:
        if all(isinstance(value, list | dict) for value in values) and len(set(map(len, values))) == 1:
            columns = [value.values() if isinstance(value, dict) else value for value in values]
            return [dict(zip(document, cells, strict=True)) for cells in zip(*columns, strict=True)]
        if not any(_holds_records(value) for value in values):
            return [document]
    if len(wrapped := [value for value in values if _holds_records(value)]) == 1:
        return wrapped[0]
    return [item for key, value in document.items() for item in _keyed_items(key, value)]


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_named, value))


def _is_named(value: Any) -> bool:
    return isinstance(value, dict) and any(kind_of(key) in ("term", "entity") for key in value)


def _keyed_items(key: str, value: Any) -> Iterator[dict[str, Any]]:
    """A mapping from each term to its definition, to its facts, or to a list of either."""
    for item in value if isinstance(value, list) and value else [value]:
        if isinstance(item, dict) and any(canonical(name) in _OWN_NAMES for name in item):
            yield item
        elif not isinstance(item, dict):
            yield {"term": key, "definition": item}
        else:
            yield {"term" if "sentence" in map(kind_of, item) else "entity": key, **item}

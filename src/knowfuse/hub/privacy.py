"""Keeping tokens, local paths with the user's name, and sample rows off the Hub."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

from ..errors import InputError
from ..training.output import write_json
from .saved import CARD_FILE, read_json

_TOKEN = r"\bhf_[A-Za-z0-9]{30,}"
_ANYONES_HOME = r"(?<![\w./-])/(home|Users)/[^/\s]+/|[A-Za-z]:\\+Users\\"
_PATH_KEY = re.compile(r".*_(path|file|dir)")
_SHORTEST_TOKEN = 12
_REPORTS = ("_report.json", "_results.json")
# What was taken for a header may have been a row, and the place of a skipped entry may be its name.
_FROM_THE_FILES = (
    "examples",
    "columns",
    "ignored_columns",
    "text_columns",
    "ignored_sheets",
    "first_skipped",
    "most_frequent_missing",
)


def is_about_the_run(name: str) -> bool:
    """Settings and reports, as against vocabularies and knowledge, in which anything may be a word."""
    return name.endswith(("config.json", *_REPORTS, CARD_FILE))


def scrub(file: Path) -> None:
    """Drop the paths that libraries note in their settings, and whatever a report quotes from the user's files."""
    stored = read_json(file)
    kept = {key: value for key, value in stored.items() if not (_PATH_KEY.fullmatch(key) and _is_path(value))}
    if file.name.endswith(_REPORTS):
        kept = _without_cells(kept)
    if kept != stored:
        write_json(file, kept)


def check_for_leaks(folder: Path, files: Iterable[str], origin: Path, token: str | None) -> None:
    """`origin` is the folder that they were copied from."""
    places = {place for place in (Path.cwd(), origin.absolute(), origin.resolve()) if len(place.parts) > 2}
    places |= {Path.home()} - {Path(Path.home().anchor)}
    spellings = sorted({each for place in places for each in (str(place), json.dumps(str(place))[1:-1])})
    of_this_machine = rf"(?<![\w./-])({'|'.join(map(re.escape, spellings))})(?![\w-])"
    tokens = "|".join([_TOKEN, *([re.escape(token)] if token and len(token) >= _SHORTEST_TOKEN else [])])
    for name in files:
        if name.endswith((".safetensors", ".png", ".model")):
            continue
        text = (folder / name).read_text(encoding="utf-8", errors="replace")
        paths = f"{of_this_machine}|{_ANYONES_HOME}" if is_about_the_run(name) else of_this_machine
        if re.search(tokens, text):
            raise InputError(f"{origin / name}: holds an access token, so nothing was published; take it out")
        if found := re.search(paths, text):
            raise InputError(f"{origin / name}: holds the local path {found[0]}, so nothing was published; take it out")


def _is_path(value: Any) -> bool:
    return isinstance(value, str) and bool(PureWindowsPath(value).parent.parts)


def _without_cells(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: type(each)() if _has_cells(key, each) else _without_cells(each) for key, each in value.items()}
    return list(map(_without_cells, value)) if isinstance(value, list) else value


def _has_cells(key: str, value: Any) -> bool:
    """A class or a category may have such a name too, and then its value is a count."""
    return key in _FROM_THE_FILES and isinstance(value, list | dict)

"""Terminal output. Users' text is printed as it is, never as markup or control codes."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

CELL_LENGTH = 120
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def _plain(text: str) -> Text:
    return Text(_CONTROL.sub(" ", text))


def say(line: str) -> None:
    Console().print(_plain(line), soft_wrap=True)


def print_json(value: Any, indent: int | None = None) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=indent))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]], numbers_from: int | None = None) -> None:
    """Columns from `numbers_from` on are aligned right."""
    first_number = len(headers) if numbers_from is None else numbers_from
    columns = (
        Column(_plain(name), justify="left" if at < first_number else "right", overflow="fold")
        for at, name in enumerate(headers)
    )
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(_plain(cell if len(cell) <= CELL_LENGTH else cell[:CELL_LENGTH] + "…") for cell in row))
    Console().print(table)


def print_sources(sources: Iterable[dict[str, Any]]) -> None:
    for source in sources:
        about = [source["role"]] if "role" in source else []
        if others := source.get("with"):
            about.append(f"read with {', '.join(others)}")
        if columns := source.get("columns"):
            header = "" if source["has_header"] else "no header found, so "
            about.append(header + ", ".join(f"{role} from '{name}'" for role, name in columns.items()))
        for parts in ("columns", "sheets"):
            if ignored := source.get(f"ignored_{parts}"):
                about.append(f"{parts} not used: {', '.join(ignored)}")
        if about:
            say(f"  {source['name']}: {'; '.join(about)}")
        for reason, count in source.get("left_out", {}).items():
            say(f"  Left out of {source['name']}: {count:,} ({reason})")


def print_skips(summary: dict[str, Any], verb: str = "Skipped") -> None:
    for reason, count in summary["skipped"].items():
        say(f"  {verb} {count:,} ({reason}), first: {'; '.join(summary['first_skipped'][reason])}")


def print_corpus(corpus: dict[str, Any]) -> None:
    say(f"Read {corpus['read']:,} documents and used {corpus['used']:,}, with {corpus['characters']:,} characters.")
    if corpus["text_columns"]:
        say(f"  Text from: {', '.join(corpus['text_columns'])}; --text_column names others.")
    print_skips(corpus)
    if corpus["ignored_files"]:
        say(f"  Left out {corpus['num_ignored_files']:,} other files: {', '.join(corpus['ignored_files'])}")

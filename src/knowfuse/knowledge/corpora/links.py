"""Text that comes with its mentions already linked to entities."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from ..records import clean

_LINKS = ("mentions", "entities", "links", "spans")
_IDS = ("kb_id", "entity_id", "entity", "cui", "id")
_SURFACES = ("text", "mention")
_NO_IDS = {"start", "end", "token_start", "token_end", "label", "type", "score", *_SURFACES, *_IDS}


class Link(NamedTuple):
    start: int
    end: int
    id: str


class LinkedText(str):
    """`fault` says why the links cannot be used. It matters only to a method that reads them."""

    links: Sequence[Link] = ()
    fault = ""


def linked_text(row: Any, columns: Sequence[str], place: str) -> LinkedText | None:
    """The clean text of a record that has a list of links. None for any other, such as one with NER's labels."""
    if not (isinstance(row, Mapping) and len(columns) == 1 and isinstance(raw := row.get(columns[0]), str)):
        return None
    listed = _as_list(_first(row, _LINKS))
    if not isinstance(listed, list) or not all(isinstance(each, Mapping) for each in listed):
        return None
    given = [each for each in listed if _first(each, _IDS) is not None]
    text = LinkedText(clean(raw))
    if listed and not given:
        # The ids may be under a key that we do not know.
        if not (others := sorted({str(key) for each in listed for key in each} - _NO_IDS)):
            return None
        text.fault = f"{place}: the links have no id, and have {', '.join(others)}; give the entity's as 'id'"
    elif fault := next(filter(None, (_fault_of(each, raw) for each in given)), ""):
        text.fault = f"{place}: {fault}"
    else:
        links = sorted(Link(each["start"], each["end"], clean(str(_first(each, _IDS)))) for each in given)
        text.links = links if text == raw else _moved(links, raw)
    return text


def _as_list(cell: Any) -> Any:
    """pandas has an array, `datasets` may have a list for each key, and a table's cell has JSON."""
    if isinstance(cell, Mapping) and all(hasattr(each, "__len__") for each in cell.values()):
        return [dict(zip(cell, values, strict=True)) for values in zip(*cell.values(), strict=False)]
    if isinstance(cell, str):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell.tolist() if hasattr(cell, "tolist") else cell


def _first(record: Mapping[Any, Any], keys: Iterable[str]) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)


def _fault_of(link: Mapping[str, Any], text: str) -> str:
    start, end, surface = link.get("start"), link.get("end"), _first(link, _SURFACES)
    if not (isinstance(start, int) and isinstance(end, int) and 0 <= start < end <= len(text)):
        return f"a link needs a start and an end within the text's {len(text):,} characters, and has {start!r}, {end!r}"
    if surface is not None and surface != text[start:end]:
        return (
            f"the link to {str(surface)[:40]!r} points at {text[start:end][:40]!r}; offsets count characters from 0, "
            "and the end is the first one after the mention"
        )
    return ""


def _moved(links: list[Link], raw: str) -> list[Link]:
    """To their places in the clean text. The stops keep `clean` from trimming the spaces at a piece's ends."""
    cuts = sorted({0, *(at for link in links for at in link[:2])})
    places, is_after_space = {0: 0}, True
    for start, end in pairwise(cuts):
        piece = clean(f".{raw[start:end]}.")[1:-1]
        piece = piece.lstrip() if is_after_space else piece
        places[end], is_after_space = places[start] + len(piece), piece.endswith(" ") if piece else is_after_space
    return [Link(places[start], places[end], id) for start, end, id in links]

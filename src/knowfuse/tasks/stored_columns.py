"""What a tuned model keeps of its columns' names. It gets published, and an unknown name may be a row's cell."""

from __future__ import annotations

import re
from collections.abc import Container, Mapping

from ..knowledge.decimals import is_number
from ..knowledge.headed import squeezed
from ..knowledge.headers import is_identifier
from .columns import TEXT_NAMES
from .missing import label_text
from .records import Records

# A bare number says that training had no header at all.
_WITHHELD = re.compile(r"column ([1-9]\d*)")


def storable(roles: Mapping[str, str], records: Records, safe: Container[str]) -> dict[str, str]:
    """A name whose squeezed form is not `safe` gives way to the column's number."""
    return {
        role: name if not records.has_header or squeezed(name) in safe else f"column {records.header.index(name) + 1}"
        for role, name in roles.items()
    }


def withheld_number(name: str) -> int | None:
    return int(found[1]) if (found := _WITHHELD.fullmatch(name)) else None


def found_by_number(stored: Mapping[str, str], records: Records, labels: Container[str]) -> dict[str, str]:
    """The columns whose names were withheld, if the file is laid out as in training or has only the texts."""
    numbers = {role: number for role, name in stored.items() if (number := withheld_number(name))}
    header = records.header if numbers else []
    found = {role: header[number - 1] for role, number in numbers.items() if number <= len(header)}
    if any(is_identifier(name) or squeezed(name) in TEXT_NAMES for name in found.values()):
        return {}
    if len(header) == len(stored.keys() - {"label"}):
        return {role: name for role, name in found.items() if role != "label"}
    if "label" not in numbers:
        return found if stored.get("label") in set(header) - set(found.values()) else {}
    cells = list(filter(None, map(label_text, records.values(found.get("label")))))
    are_labels = [cell in labels if labels else is_number(cell) for cell in cells]
    return found if 2 * sum(are_labels) > len(cells) else {}

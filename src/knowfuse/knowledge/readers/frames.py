"""Tables that are already in memory: `datasets.Dataset`, pandas, Polars, Arrow, or a list of dicts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...errors import InputError
from ..limits import check_value
from ..table import Table


def read_frame(source: Any) -> Table:
    name = type(source).__name__
    if isinstance(source, Mapping):
        raise InputError(f"{name}: pass one table, such as one split of a DatasetDict, or a list of dicts")
    records = list(_records(source))
    if not all(isinstance(record, Mapping) for record in records):
        raise InputError(f"{name}: expected a path, a data set, a data frame or a list of dicts")
    check_value(records, name)
    return Table.of_mappings(name, numbered(records))


def numbered(records: Iterable[Mapping[Any, Any]]) -> Iterator[tuple[str, Mapping[Any, Any]]]:
    return ((f"row {number}", record) for number, record in enumerate(records, 1))


def with_label_names(rows: Iterable[Mapping[str, Any]], features: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """`datasets` stores a class, and each tag of a list, as its number, and no label as -1."""
    kinds = {name: getattr(kind, "feature", kind) for name, kind in features.items()}
    names = {name: dict(enumerate(kind.names)) for name, kind in kinds.items() if hasattr(kind, "names")}

    def named(value: Any, by_number: dict[int, str]) -> Any:
        return [by_number.get(each) for each in value] if isinstance(value, list) else by_number.get(value)

    return ({**row, **{name: named(row[name], each) for name, each in names.items()}} for row in rows)


def _records(source: Any) -> Iterable[Any]:
    # Told apart by their methods, so that none of these libraries has to be installed.
    if hasattr(source, "with_format"):
        return with_label_names(source.with_format(None), source.features or {})
    if hasattr(source, "reset_index"):
        frame = source.reset_index(drop=not any(name and name not in source.columns for name in source.index.names))
        return frame.astype(object).where(frame.notna(), None).to_dict("records")
    for method in ("to_dicts", "to_pylist"):
        if hasattr(source, method):
            return getattr(source, method)()
    records = source if isinstance(source, Iterable) else [source]
    return (record._asdict() if hasattr(record, "_asdict") else record for record in records)

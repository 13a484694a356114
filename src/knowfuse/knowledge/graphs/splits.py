"""Which triples are for dev and test: a file's name may say so, or its folder's, or a column."""

from __future__ import annotations

from dataclasses import replace

from ..headed import Headed
from ..split_names import TRAIN, split_in
from ..table import Row


def by_split_column(table: Headed) -> dict[str, Headed]:
    """The table's rows by their split. Those to train on are under the empty name, as are all if no column tells."""
    for at in range(len(table.header)):
        labels = table.values(at)
        splits = {label: split_in(label, whole=True) for label in set(labels)} if len(set(labels)) < 9 else {}
        is_named = at == table.find(["split", "set", "subset", "fold", "partition"])
        if any(splits.values()) and (is_named or any(TRAIN.fullmatch(label.lower()) for label in splits)):
            rows: dict[str, list[Row]] = {split: [] for split in sorted(splits.values())}
            for row, label in zip(table.rows, labels, strict=True):
                rows[splits[label]].append(row)
            return {
                split: replace(table, rows=each, rows_above=[] if split else table.rows_above)
                for split, each in rows.items()
            }
    return {"": table}

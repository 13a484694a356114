from __future__ import annotations

from dataclasses import dataclass

from ...settings import setting
from ..sampling import SamplingOptions

PARTITIONS = ("metis", "type", "collection")
SELECTIONS = ("all", "merge", "discard")


@dataclass
class GroupingOptions(SamplingOptions):
    """How a graph is cut into groups, which of them get an adapter, and what is held out."""

    partition: str | None = setting(
        None, "metis, type or collection. Default: type if that gives 2 to 32 groups, else metis."
    )
    num_groups: int | None = setting(None, "Parts for metis. Default: 20, or fewer to keep 100 entities in each.")
    top_relations: int | None = setting(None, "Use only this many of the most frequent relations.")
    type_groups_file: str | None = setting(None, "Your own table of type, group and, optionally, the group's parent.")
    selection: str = setting("all", "all, or merge or discard the groups with fewer than --min_entities.")
    min_entities: str | None = setting(None, "The threshold for --selection: a number, or mean. Default: 1000.")
    keep_groups: list[str] | None = setting(None, "Train only these groups, by the names that `inspect` shows.")
    max_probe_samples: int = setting(5000, "Hold out about this many triples at most.")
    seed: int = setting(42, "Seeds the hold-out, the cut and training.")

    def __post_init__(self) -> None:
        self.require(self.partition in (None, *PARTITIONS), "partition", f"one of {', '.join(PARTITIONS)}")
        self.require(self.selection in SELECTIONS, "selection", f"one of {', '.join(SELECTIONS)}")
        self.require_positive("num_groups", "top_relations")
        SamplingOptions.__post_init__(self)
        self.require(0 <= self.seed < 2**31, "seed", "from 0 to 2147483647")
        if self.min_entities is not None:
            self.min_entities = str(self.min_entities).replace(",", "")
            self.require(
                self.min_entities == "mean" or self.min_entities.isdecimal(), "min_entities", "a number or mean"
            )
            self.require(self.selection != "all", "selection", "merge or discard, for --min_entities to apply")
        if self.num_groups:
            self.require(self.partition in (None, "metis"), "partition", "metis, for --num_groups to apply")
        if self.type_groups_file:
            is_by_type = self.partition != "metis" and not self.num_groups
            self.require(is_by_type, "partition", "type or collection, for --type_groups_file to apply")

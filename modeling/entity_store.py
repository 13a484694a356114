"""The knowledge as tensors. None of it trains, and no weight belongs to one entity or fact, so all of it can be edited.

| table                   | by number of | holds                                             |
|-------------------------|--------------|---------------------------------------------------|
| `entity_vectors`        | entity       | its vector                                        |
| `relation_vectors`      | relation     | its vector                                        |
| `mention_vectors`       | mention      | its vector, from a corpus                         |
| `mention_entities`      | mention      | its entity                                        |
| `facts`                 | fact         | head, relation and tail                           |
| `candidates`, a list    | name         | the entities that have it                         |
| `mentions`, a list      | entity       | its mentions                                      |
| `first_facts`, a list   | entity       | some facts about it, with each relation in turn   |
| `keys`, a list          | entity       | a key for each relation that it has               |
| `key_facts`, a list     | key          | all facts with that head and relation             |
| `tags`, a list          | entity       | its tags                                          |
| `tag_facts`, a list     | entity       | the facts that those come from                    |
| `..._tokens`, a list    | that kind    | an entity's name, a description, relation or tag  |

A list is two tensors: `NAME_items`, and in `NAME_starts` where each one begins. Every tensor but those has one more
row at its end, of zeros or of `NONE`. So `NONE` as a number gives nothing, in every table.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import nn

NONE = -1
HEAD, RELATION, TAIL = range(3)


class Store(nn.Module):
    def __init__(self, shapes: dict[str, list[int]]) -> None:
        super().__init__()
        for name, shape in shapes.items():
            self.register_buffer(name, torch.zeros(shape, dtype=None if name.endswith("_vectors") else torch.long))

    def __getitem__(self, name: str) -> Any:
        return self.get_buffer(name)

    def lengths(self, name: str, numbers: torch.Tensor) -> torch.Tensor:
        starts = self[f"{name}_starts"]
        return (starts[numbers + 1] - starts[numbers]).clamp(min=0)

    def padded(self, name: str, numbers: torch.Tensor, most: int | None = None) -> torch.Tensor:
        """These lists along one more axis, which `NONE` fills."""
        lengths = self.lengths(name, numbers).clamp(0, most)
        places = torch.arange(width_for(lengths), device=numbers.device)
        places = (self[f"{name}_starts"][numbers][..., None] + places).masked_fill(places >= lengths[..., None], NONE)
        return self[f"{name}_items"][places]

    def flat(self, name: str, numbers: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """These lists end to end: each item's place in `numbers`, and the items."""
        owners = torch.repeat_interleave(self.lengths(name, numbers))
        return owners, self[f"{name}_items"][self[f"{name}_starts"][numbers][owners] + ranks_in(owners)]


def width_for(lengths: torch.Tensor) -> int:
    """At least 1, so that a batch with no entity still gives every weight a gradient."""
    return max(1, int(lengths.max())) if lengths.numel() else 1


def ranks_in(groups: torch.Tensor) -> torch.Tensor:
    """For sorted numbers, how many equal ones come before each."""
    return torch.arange(len(groups), device=groups.device) - torch.searchsorted(groups, groups)

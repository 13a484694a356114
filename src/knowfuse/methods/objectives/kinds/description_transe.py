from __future__ import annotations

from collections.abc import Iterator, Sequence

import torch
from torch import nn
from torch.nn import functional

from ..choosing import ChoosingTriples, side_by_side
from ..encoder import Encoder
from ..material import Material
from ..objective import Example, rows_of

SCALE, MARGIN = 10.0, 9.0


class DescriptionTransE(ChoosingTriples):
    """TransE on encoded descriptions (KEPLER): `-log sigmoid(9 - d) - mean(log sigmoid(d' - 9))`.

    It needs triples and descriptions. `d = 10 |h + r - t|`, where `h` and `t` are the mean states of "name,
    description" at length 1, and `r` is learned. `d'` has a wrong head or tail. The probe ranks held-out triples.
    """

    name = "description_transe"
    needs = ("triples", "descriptions")

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        self.relations = nn.Parameter(torch.zeros(len(material.knowledge.relations), material.width))

    def wording(self, entity: int) -> list[int]:
        return self.material.spell(self.material.knowledge.described_name(entity))

    def rows_for(self, triples: list[tuple[int, ...]]) -> Example:
        return Example([self.material.spell.row(self.wording(entity)) for entity in _entities(triples)], [0], triples)

    def scores(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        vectors = functional.normalize(encoder.pool(rows_of(examples)), dim=-1)
        triples = torch.tensor(list(_by_rows(examples)), device=vectors.device)
        heads, relations, tails = vectors[triples[:, 0]], self.relations[triples[:, 1]], vectors[triples[:, 2]]
        scores = MARGIN - SCALE * (heads + relations - tails).norm(dim=-1)
        return side_by_side(scores.split([len(example.given) for example in examples]))


def _entities(triples: list[tuple[int, ...]]) -> list[int]:
    """Each is encoded once."""
    return list(dict.fromkeys(end for head, _, tail in triples for end in (head, tail)))


def _by_rows(examples: Sequence[Example]) -> Iterator[tuple[int, int, int]]:
    """The triples, with the numbers of the batch's rows in place of entities."""
    before = 0
    for example in examples:
        row_of = {entity: before + at for at, entity in enumerate(_entities(example.given))}
        yield from ((row_of[head], relation, row_of[tail]) for head, relation, tail in example.given)
        before += len(example.rows)

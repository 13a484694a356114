from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import nn

from ..choosing import ChoosingTriples, side_by_side
from ..encoder import Encoder
from ..material import Material
from ..objective import Example, rows_of


class TriplePlausibility(ChoosingTriples):
    """Is this triple true? (KG-BERT): `-log sigmoid(s) - mean(log sigmoid(-s'))`, with `s = w . [CLS]`.

    It needs triples. The row is `head [SEP] relation [SEP] tail`, with `--use_descriptions` for longer names, and `s'`
    has a wrong head or tail. The probe ranks held-out triples.
    """

    name = "triple_plausibility"
    needs = ("triples",)

    def __init__(self, material: Material) -> None:
        super().__init__(material)
        self.head = nn.Linear(material.width, 1)

    def wording(self, entity: int) -> list[int]:
        knowledge, is_described = self.material.knowledge, self.material.args.use_descriptions
        return self.material.spell(knowledge.described_name(entity) if is_described else knowledge.name(entity))

    def rows_for(self, triples: list[tuple[int, ...]]) -> Example:
        spell = self.material.spell
        relation = spell(self.material.knowledge.relations[triples[0][1]])
        rows = [spell.row(self.wording(head), relation, self.wording(tail)) for head, _, tail in triples]
        return Example(rows, [0], triples)

    def scores(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        logits = self.head(encoder.first(rows_of(examples)))[:, 0].float()
        return side_by_side(logits.split([len(example.rows) for example in examples]))

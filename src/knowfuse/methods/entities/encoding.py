"""Vectors of entities, relations and mentions. Each table is centred, and each row has a mean square of 1."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from tqdm.auto import tqdm

from ...modeling.entity_layers import INPUT, Projection
from ..objectives.passages import Passages
from ..objectives.spelling import Row, Speller
from .carried import Carried
from .marking import EntityEncoder

SAMPLE, BATCH, SORTED_TOGETHER = 2000, 64, 4096
RIDGE = 0.01


class TextVectors:
    """Encodes with a model's backbone alone. An entity's text is its name and description."""

    def __init__(self, model: Any, tokenizer: Any, carried: Carried, is_quiet: bool = True) -> None:
        self.encoder, self.carried, self.is_quiet = (
            EntityEncoder(model.eval(), tokenizer.pad_token_id),
            carried,
            is_quiet,
        )
        self.spell = Speller(tokenizer, model.config.max_entity_length)

    def of_entities(self, entities: Sequence[int]) -> torch.Tensor:
        vectors, known = torch.empty(len(entities), len(self._centre)), self._sample
        for start in tqdm(range(0, len(entities), SORTED_TOGETHER), "Encoding", delay=2, disable=self.is_quiet):
            part = entities[start : start + SORTED_TOGETHER]
            new = [entity for entity in part if entity not in known]
            encoded = known | dict(zip(new, self._encoded(list(map(self.carried.described_name, new))), strict=True))
            vectors[start : start + len(part)] = unit(torch.stack([encoded[at] for at in part]) - self._centre)
        return vectors

    def of_texts(self, texts: Sequence[str]) -> torch.Tensor:
        return unit(self._encoded(texts) - self._centre)

    def of_mentions(self, passages: Passages, most: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Each entity's first mentions, and whose each is."""
        counts, rows, entities = Counter[int](), [], []
        for passage in passages:
            spans = []
            for entity, span in ((at, mention.span) for mention in passage.mentions for at in mention.entities):
                if counts[entity] < most:
                    counts[entity] += 1
                    spans.append(span)
                    entities.append(entity)
            rows += [Row(list(map(int, passage.ids)), spans)] * bool(spans)
        vectors = self._pooled(rows)
        return unit(vectors - vectors.mean(0)), torch.tensor(entities, dtype=torch.long)

    def placed(
        self, texts: Sequence[str], known: np.ndarray, vectors: torch.Tensor, were_encoded: bool
    ) -> torch.Tensor:
        """Texts among the `vectors`, by a linear map that is fitted on the `known` entities.

        Where those were encoded too, it only has to make up for any training of the backbone since.
        """
        sample = evenly(known)
        theirs, new = self.of_entities(sample), self.of_texts(texts)
        if were_encoded:
            return unit(new + new @ least_squares(theirs, vectors[sample] - theirs))
        return unit(new @ least_squares(theirs, vectors[sample]))

    @torch.no_grad()
    def start_projections(self, bert: Any) -> None:
        """Towards the mean embedding of an entity's name at the input, and elsewhere towards its encoded text."""
        entities, embeddings = list(self._sample), bert.get_input_embeddings().weight.cpu()
        for mechanism in bert.mechanisms.values():
            for projection in (each for each in mechanism.modules() if isinstance(each, Projection)):
                if mechanism.place == INPUT:
                    names = torch.stack([embeddings[self.spell(self.carried.names[at])].mean(0) for at in entities])
                    targets = unit(names - names.mean(0))
                elif projection.table == "entity_vectors" and not bert.config.encodes_descriptions:
                    targets = self.of_entities(entities)
                else:
                    torch.nn.init.eye_(projection.weight)
                    continue
                vectors = bert.store["entity_vectors"][entities].cpu()
                fitted = least_squares(vectors, targets)
                projection.weight.copy_(fitted.T / (vectors @ fitted).square().mean().sqrt().clamp(min=1e-3))

    @cached_property
    def _sample(self) -> dict[int, torch.Tensor]:
        entities = evenly(np.arange(len(self.carried.ids)))
        return dict(zip(entities, self._encoded(list(map(self.carried.described_name, entities))), strict=True))

    @cached_property
    def _centre(self) -> torch.Tensor:
        return torch.stack(list(self._sample.values())).mean(0)

    def _encoded(self, texts: Sequence[str]) -> torch.Tensor:
        return self._pooled([self.spell.row(self.spell(text)) for text in texts])

    @torch.no_grad()
    def _pooled(self, rows: Sequence[Row]) -> torch.Tensor:
        order, pooled = sorted(range(len(rows)), key=lambda at: len(rows[at].ids)), dict[int, torch.Tensor]()
        for batch in (order[at : at + BATCH] for at in range(0, len(order), BATCH)):
            states = self.encoder.pool([rows[at] for at in batch]).cpu().split([len(rows[at].spans) for at in batch])
            pooled.update(zip(batch, states, strict=True))
        nothing = torch.empty(0, self.encoder.model.config.hidden_size)
        return torch.cat([nothing, *map(pooled.__getitem__, range(len(rows)))])


def unit(vectors: torch.Tensor) -> torch.Tensor:
    return vectors / vectors.square().mean(-1, keepdim=True).sqrt().clamp(min=1e-6)


def evenly(entities: np.ndarray) -> list[int]:
    return entities[:: -(-len(entities) // SAMPLE)].tolist()


def least_squares(inputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    inputs, penalty = inputs.double(), RIDGE * len(inputs) * torch.eye(inputs.shape[1])
    return torch.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ targets.double()).float()

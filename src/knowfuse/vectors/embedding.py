"""A graph's entities and relations as vectors. The models, their training and their evaluation are PyKEEN's."""

from __future__ import annotations

import logging
import math
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from ..errors import InputError
from ..extras import require_extra
from ..figures import BEFORE_HELD_OUT, SAVED
from ..knowledge.graphs.graph import HEAD, RELATION, TAIL, Graph
from . import table
from .constraints import as_knowledge
from .descent import seeded
from .options import EmbedOptions
from .pairs import pair_keys
from .reports import made
from .scores.entities import held_out_entities
from .scores.lookup import ranks_by_lookup
from .scores.rows import Score, score
from .table import Vectors

NEGATIVES = 4
_DEFAULTS = {
    "transe": {"epochs": 50, "learning_rate": 0.01},
    "transd": {"epochs": 20, "learning_rate": 0.01},
    "transr": {"epochs": 3, "learning_rate": 0.0005},
    "rgcn": {"epochs": 100, "learning_rate": 0.05},
}
_STEPS_PER_EPOCH = {"rgcn": 1}
_CELLS_AT_ONCE, _LARGEST_BATCH = 1 << 25, 1 << 17


def margin_for(size: int) -> float:
    """For L1 distances between vectors of length 1, which grow with the root of their size."""
    return 0.5 * math.sqrt(size)


def embed(knowledge: Any, **options: Any) -> Vectors:
    """The keys are `ENTITY/id` and `RELATION/name`, for all that a triple has. `options` are those of `EmbedOptions`.

    Example:
        >>> embed("triples.csv", method="transe").save("entities.safetensors")
    """
    settings = EmbedOptions(**options)
    require_extra("vectors", "pykeen")
    graph = as_knowledge(knowledge)
    if settings.hold_out_entities:
        is_held = held_out_entities(graph.entities["id"].to_pylist(), settings)
        graph = replace(graph, triples=graph.triples[~np.any(is_held[graph.triples[:, [HEAD, TAIL]]], 1)])
    if not len(graph):
        raise InputError("the knowledge has no triples to embed")
    trained, tests = _split(graph, settings)
    # TransR copies a matrix for each triple of a batch.
    largest = _CELLS_AT_ONCE // settings.size**2 + 1 if settings.method == "transr" else _LARGEST_BATCH
    batch_size = min(math.ceil(len(trained) / _STEPS_PER_EPOCH.get(settings.method, 20)), largest)
    settings = settings.with_defaults({**_DEFAULTS[settings.method], "batch_size": batch_size})
    entities, relations = np.unique(trained[:, [HEAD, TAIL]]), np.unique(trained[:, RELATION])

    def numbered(triples: np.ndarray) -> torch.Tensor:
        """Without those whose entity or relation is in no training triple."""
        kinds = (entities, relations, entities)
        kept = triples[np.all([np.isin(column, kind) for column, kind in zip(triples.T, kinds, strict=True)], 0)]
        return torch.from_numpy(
            np.stack([kind.searchsorted(each) for each, kind in zip(kept.T, kinds, strict=True)], 1)
        )

    with seeded(settings.seed), _quiet():
        known = [numbered(each) for each in (graph.triples, *graph.set_aside.values())]
        run = _Run(numbered(trained), known, settings)
        asked = {name: _some(numbered(triples), settings) for name, triples in tests.items()}
        # Only TransR starts from vectors that mean something.
        before = {name: run.ranks(run.model, triples) for name, triples in asked.items() if settings.method == "transr"}
        losses = run.train()
        model = BEFORE_HELD_OUT if len(trained) < len(graph) else SAVED
        scores = [
            row for name in asked for row in run.scores(name, asked[name], before.get(name), len(tests[name]), model)
        ]
        if model == BEFORE_HELD_OUT:
            # A user's every triple counts, so the vectors that are kept come from a second fit, on all of them.
            everything, _ = _split(graph, replace(settings, probe_fraction=0))
            run = _Run(numbered(everything), known, settings)
            losses = run.train()
        matrix = run.vectors()
    keys = [
        *(table.ENTITY + id for id in graph.entities["id"].take(entities).to_pylist()),
        *(table.RELATION + graph.relations[at] for at in relations),
    ]
    return made(keys, matrix, settings, graphs=[graph], knowledge=graph.summary(), scores=scores, losses=losses)


def _split(graph: Graph, settings: EmbedOptions) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The graph's own dev and test triples, or else all triples between some pairs of entities.

    Each entity and each relation keeps a triple to train on, and so gets a vector.
    """
    if any(map(len, graph.set_aside.values())):
        return graph.triples, {f"{name} triples": triples for name, triples in graph.set_aside.items()}
    random = np.random.default_rng(settings.seed)
    triples = random.permutation(graph.triples)
    keys = pair_keys(triples)
    needed = [np.unique(triples[:, RELATION], return_index=True)[1]]
    needed.append(np.unique(triples[:, [HEAD, TAIL]], return_index=True)[1] // 2)
    spare = np.setdiff1d(keys, keys[np.concatenate(needed)])
    count = min(len(spare), settings.max_probe_samples, int(settings.probe_fraction * len(np.unique(keys))))
    is_held = np.isin(keys, random.choice(spare, count, replace=False))
    return triples[~is_held], {"held-out triples": triples[is_held]} if count else {}


def _some(triples: torch.Tensor, settings: EmbedOptions) -> torch.Tensor:
    return triples[np.random.default_rng(settings.seed).permutation(len(triples))[: settings.max_probe_samples]]


def _ranking(margin: float) -> dict[str, Any]:
    return {"loss": "marginranking", "loss_kwargs": {"margin": margin}}


class _Run:
    def __init__(self, trained: torch.Tensor, known: list[torch.Tensor], settings: Any) -> None:
        from pykeen import models
        from pykeen.triples import CoreTriplesFactory

        self.triples, self.known, self.settings = CoreTriplesFactory.create(trained), known, settings
        size = settings.size
        kind, own = {
            "transe": (models.TransE, _ranking(margin_for(size))),
            "transd": (models.TransD, _ranking(1.0)),
            "transr": (models.TransR, {**_ranking(margin_for(1)), "relation_dim": size}),
            "rgcn": (models.RGCN, {"loss": "crossentropy", "num_layers": 1, "activation": torch.nn.Identity}),
        }[settings.method]
        start = self._from_transe() if settings.method == "transr" else {}
        self.model = kind(triples_factory=self.triples, embedding_dim=size, random_seed=settings.seed, **own, **start)
        self.model.to("cuda" if torch.cuda.is_available() else "cpu")

    def _from_transe(self) -> dict[str, Any]:
        """As in its paper, TransR starts from TransE's result, with projections that change nothing."""
        settings = replace(self.settings, method="transe", **_DEFAULTS["transe"])
        (transe := _Run(self.triples.mapped_triples, [], settings)).train()
        # PyKEEN's TransR cuts vectors to an L1 length of 1, where TransE's have an L2 length of 1.
        entities, relations = torch.from_numpy(transe.vectors() / math.sqrt(settings.size)).tensor_split(
            [self.triples.num_entities]
        )
        projections = torch.eye(settings.size).repeat(len(relations), 1, 1)
        # Copies, since training first fills the model's tensors with noise and then asks for these again.
        return {
            "entity_initializer": lambda _: entities.clone(),
            "relation_initializer": lambda _: relations.clone(),
            "relation_projection_initializer": lambda _: projections.clone(),
        }

    def train(self) -> Any:
        """Returns each epoch's loss."""
        from pykeen.training import SLCWATrainingLoop

        loop = SLCWATrainingLoop(
            model=self.model,
            triples_factory=self.triples,
            optimizer=torch.optim.Adam(self.model.parameters(), self.settings.learning_rate, fused=True),
            negative_sampler_kwargs={"num_negs_per_pos": NEGATIVES},
            automatic_memory_optimization=False,
        )
        return loop.train(
            self.triples,
            num_epochs=self.settings.epochs,
            batch_size=self.settings.batch_size,
            use_tqdm=sys.stderr.isatty(),
            use_tqdm_batch=False,
            pin_memory=False,
        )

    def ranks(self, model: Any, triples: torch.Tensor) -> np.ndarray:
        """`(triples, 2)`: the head's and the tail's, among the entities that make no other known triple."""
        from pykeen.evaluation import RankBasedEvaluator

        if not len(triples):
            return np.zeros((0, 2))
        evaluator = RankBasedEvaluator(metrics=["mrr"], add_defaults=False, clear_on_finalize=False)
        batch_size = max(1, _CELLS_AT_ONCE // (self.triples.num_entities * self.settings.size))
        evaluator.evaluate(model, triples, batch_size, use_tqdm=False, additional_filter_triples=self.known)
        return np.stack([np.concatenate(evaluator.ranks[side, "realistic"]).ravel() for side in ("head", "tail")], 1)

    def scores(
        self, name: str, triples: torch.Tensor, before: np.ndarray | None, total: int, model: str
    ) -> Iterator[Score]:
        """With no model, entities rank by how often they have the relation. A lookup puts stated inverses first."""
        from pykeen.models import MarginalDistributionBaseline

        by_frequency = MarginalDistributionBaseline(self.triples, entity_margin=False)
        # The evaluator takes the device from a model's tensors, and this one has none.
        by_frequency.register_buffer("on_the_cpu", torch.zeros(1))
        after, frequent = self.ranks(self.model, triples), self.ranks(by_frequency, triples)
        looked_up = ranks_by_lookup(
            triples.numpy(), self.triples.mapped_triples.numpy(), torch.cat(self.known).numpy(), frequent
        )
        for metric, value in {"mrr": lambda ranks: 1 / ranks, "hits_at_10": lambda ranks: ranks <= 10}.items():
            no_model = {"frequency": value(frequent), "lookup": value(looked_up)}
            old = None if before is None else value(before)
            yield score(name, metric, old, value(after), total, no_model, model=model)

    @torch.no_grad()
    def vectors(self) -> np.ndarray:
        self.model.eval().post_parameter_update()
        tables = (self.model.entity_representations[0], self.model.relation_representations[0])
        return torch.cat([each(indices=None) for each in tables]).cpu().numpy()


@contextmanager
def _quiet() -> Iterator[None]:
    """PyKEEN warns of things that we have chosen, such as the CPU."""
    import pykeen  # noqa: F401  (it sets its level when it is imported)

    loggers = [logging.getLogger(name) for name in ("pykeen", "torch_max_mem", "class_resolver")]
    levels = [each.level for each in loggers]
    try:
        for each in loggers:
            each.setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse")
            yield
    finally:
        for each, level in zip(loggers, levels, strict=True):
            each.setLevel(level)

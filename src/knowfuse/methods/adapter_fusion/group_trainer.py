"""Teaching one group to its adapter."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from ...knowledge.graphs.graph import HEAD, RELATION, TAIL, Graph
from ...knowledge.grouping import Group
from ...knowledge.grouping.plan import HELD_OUT
from ...training.resuming import ResumingTrainer
from .config import AdapterFusionConfig
from .plain_mlm import MaskedTriples, MaskPredictor
from .probe import Ranker, TailCounts, figures
from .queries import QueryBuilder, TailExamples, collate_queries
from .tail_predictor import TailClassifier, TailPredictor, encode_names

TRAINED = "trained"
TRAINED_PROBE_SIZE = 200
EXAMPLES_SHOWN = 2


class GroupTrainer(ResumingTrainer):
    """Trains the adapter called `name` by tail prediction or its control. The rest of the model is frozen."""

    def __init__(
        self,
        model: Any,
        name: str,
        group: Group,
        graph: Graph,
        builder: QueryBuilder,
        args: AdapterFusionConfig,
        **kwargs: Any,
    ) -> None:
        self.name, self.group, self.graph, self.builder = name, group, graph, builder
        args, encoder = copy.copy(args), model.bert
        examples = TailExamples(graph, group.triples, builder, args.use_descriptions, args.seed)
        args.fit_defaults(encoder.config, len(examples))
        args.remove_unused_columns = args.push_to_hub = False
        self.tails = examples.tails
        names = [builder.name(text) for text in graph.names(self.tails, args.use_descriptions)]
        classifier = TailClassifier.starting_from(encode_names(encoder, names, args.per_device_eval_batch_size))
        model.requires_grad_(False)
        encoder.adapters_of(name).requires_grad_(True)
        if args.objective == "mlm":
            masked = MaskedTriples(examples, names, builder.mask, encoder.config)
            super().__init__(MaskPredictor(encoder, classifier, model.cls), args, collate_queries, masked, **kwargs)
        else:
            super().__init__(TailPredictor(encoder, classifier), args, collate_queries, examples, **kwargs)

        sample = np.random.default_rng(args.seed).permutation(len(group.triples))[:TRAINED_PROBE_SIZE]
        probes = {**group.probes, TRAINED: group.triples[sample]}
        self.probes = {name: triples for name, triples in probes.items() if len(triples)}

    def teach(self, ranker: Ranker, in_graph: TailCounts) -> dict[str, Any]:
        """Probe, train and probe again. Returns the group's record."""
        with self.model.encoder.using_groups([self.name]):
            before = {name: self._measure(triples, ranker) for name, triples in self.probes.items()}
            result = self.train()
            after = {name: self._measure(triples, ranker) for name, triples in self.probes.items()}
        in_group = TailCounts(self.group.triples)
        probes = {
            name: {
                "n": len(triples),
                "tail_never_trained": int((~np.isin(triples[:, TAIL], self.tails)).sum()),
                "figures": {
                    "frequency_in_graph": ranker.by_frequency(triples, in_graph),
                    "frequency_in_group": ranker.by_frequency(triples, in_group),
                    "before": before[name][0],
                    "after": after[name][0],
                },
            }
            for name, triples in self.probes.items()
        }
        return {
            "name": self.name,
            "triples": len(self.group.triples),
            "queries": len(self.train_dataset),
            "tails": len(self.tails),
            "learning_rate": self.args.learning_rate,
            "epochs": self.state.epoch,
            "steps": result.global_step,
            "loss": result.training_loss,
            "seconds": result.metrics["train_runtime"],
            "probes": probes,
            "examples": self._examples(before[HELD_OUT][1], after[HELD_OUT][1]) if HELD_OUT in probes else [],
        }

    def tails_table(self) -> dict[str, Any]:
        """What it takes to ask the classifier later: each head as it was worded, the relations, and the tails."""
        graph, triples = self.graph, self.group.triples
        heads = np.unique(triples[:, HEAD])
        return {
            "heads": dict(zip(graph.names(heads), graph.names(heads, self.args.use_descriptions), strict=True)),
            "relations": [graph.relations[at] for at in np.unique(triples[:, RELATION])],
            "tails": graph.names(self.tails),
            "max_entity_length": self.args.max_entity_length,
        }

    def _measure(self, triples: np.ndarray, ranker: Ranker) -> tuple[dict[str, float], list[tuple[int, int]]]:
        asked, query_of = np.unique(triples[:, [HEAD, RELATION]], axis=0, return_inverse=True)
        queries = self.builder.ask_all(self.graph, asked, self.args.use_descriptions)
        places = [(0, 0)] * len(triples)
        with self.accelerator.autocast():
            for query, scores in self.model.score(queries, self.args.per_device_eval_batch_size):
                for at in np.flatnonzero(query_of == query):
                    places[at] = ranker.place(triples[at], self.tails, scores.numpy())
        return figures(places), places

    def _examples(self, before: list[tuple[int, int]], after: list[tuple[int, int]]) -> list[dict[str, Any]]:
        """Held-out triples drawn at random, with the tail's rank."""
        triples = self.probes[HELD_OUT]
        drawn = np.random.default_rng(self.args.seed).permutation(len(triples))[:EXAMPLES_SHOWN]
        return [
            {"head": head, "relation": relation, "tail": tail, "before": _rank(*before[at]), "after": _rank(*after[at])}
            for at, (head, relation, tail) in zip(drawn, self.graph.in_words(triples[drawn]), strict=True)
        ]


def _rank(above: int, tied: int) -> float:
    return above + (tied + 1) / 2

"""Teaching one group to its adapter."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
import torch

from ...knowledge.graphs.graph import HEAD, RELATION, TAIL, Graph
from ...knowledge.grouping import Group
from ...knowledge.grouping.plan import HELD_OUT
from ...training.examples import Examples, Subset
from ...training.stages import TwoStageTrainer
from .config import AdapterFusionConfig
from .plain_mlm import MaskedTriples, MaskPredictor
from .probe import Ranker
from .queries import QueryBuilder, TailExamples, collate_queries
from .tail_predictor import TailClassifier, TailPredictor, encode_names

TRAINED, LEARNED_LAST = "trained", "learned_last"
TRAINED_PROBE_SIZE = 200


def asked_of(group: Group, has_learned_held_out: bool, seed: int) -> dict[str, np.ndarray]:
    """The triples of each probe. All but `HELD_OUT` are asked of the saved adapter."""

    def sample(triples: np.ndarray) -> np.ndarray:
        return np.random.default_rng(seed).permutation(triples)[:TRAINED_PROBE_SIZE]

    held_out = group.probes[HELD_OUT]
    learned_last = held_out if has_learned_held_out else held_out[:0]
    return {**group.probes, TRAINED: sample(group.triples), LEARNED_LAST: sample(learned_last)}


class GroupTrainer(TwoStageTrainer):
    """Trains the adapter called `name` by tail prediction or its control. The rest of the model is frozen.

    The classifier has a row for each tail from the start. Those that only held-out triples have stay closed until
    the probe is over, so they neither learn to be wrong nor tell the probe which tails are to come.
    """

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
        whole = TailExamples(graph, group.all_triples, builder, args.use_descriptions, args.seed)
        first = TailExamples(graph, group.triples, builder, args.use_descriptions, args.seed, whole.tails)
        args.fit_defaults(encoder.config, len(first))
        args.remove_unused_columns = args.push_to_hub = False
        self.tails = whole.tails
        names = [builder.name(text) for text in graph.names(self.tails, args.use_descriptions)]
        classifier = TailClassifier.starting_from(
            encode_names(encoder, names, args.per_device_eval_batch_size),
            is_open=torch.from_numpy(np.isin(self.tails, group.triples[:, TAIL])),
        )
        model.requires_grad_(False)
        encoder.adapters_of(name).requires_grad_(True)
        examples: list[Examples] = [first, whole]
        predictor = TailPredictor(encoder, classifier)
        if args.objective == "mlm":
            examples = [MaskedTriples(each, names, builder.mask, encoder.config) for each in (first, whole)]
            predictor = MaskPredictor(encoder, classifier, model.cls)
        # A query comes with all its tails, or the held-out ones would push the others out.
        held_out = Subset(examples[1], whole.queries_of(group.learned_last))
        super().__init__(
            predictor, args, collate_queries, examples[0], held_out=held_out, replayed=examples[1], **kwargs
        )

    def prepare_for_held_out(self) -> None:
        self.model.classifier.is_open.fill_(True)

    def teach(self, ranker: Ranker) -> dict[str, Any]:
        """Train, probe, and train on the held-out triples too. Returns the group's record."""
        asked = asked_of(self.group, bool(self.planned_steps.second), self.args.seed)

        def probe() -> tuple[float, list[tuple[int, int]]]:
            return self.state.epoch, self._places(asked[HELD_OUT], ranker)

        with self.model.encoder.using_groups([self.name]):
            result, (epochs, held_out) = self.train_and_probe(probe)
            places = {name: self._places(triples, ranker) for name, triples in asked.items() if name != HELD_OUT}
        return {
            "name": self.name,
            "triples": len(self.group.triples),
            "queries": len(self.train_dataset),
            "tails": len(self.tails),
            "learning_rate": self.args.learning_rate,
            "epochs": epochs,
            "steps": result.global_step,
            "held_out_steps": result.metrics["held_out_steps"],
            "loss": result.training_loss,
            "seconds": result.metrics["train_runtime"],
            "places": {HELD_OUT: held_out, **places},
        }

    def tails_table(self) -> dict[str, Any]:
        """What it takes to ask the classifier later: each head as it was worded, the relations, and the tails."""
        graph, triples = self.graph, self.group.all_triples
        heads = np.unique(triples[:, HEAD])
        return {
            "heads": dict(zip(graph.names(heads), graph.names(heads, self.args.use_descriptions), strict=True)),
            "relations": [graph.relations[at] for at in np.unique(triples[:, RELATION])],
            "tails": graph.names(self.tails),
            "max_entity_length": self.args.max_entity_length,
        }

    def _places(self, triples: np.ndarray, ranker: Ranker) -> list[tuple[int, int]]:
        asked, query_of = np.unique(triples[:, [HEAD, RELATION]], axis=0, return_inverse=True)
        queries = self.builder.ask_all(self.graph, asked, self.args.use_descriptions)
        is_open = self.model.classifier.is_open.cpu().numpy()
        candidates = self.tails[is_open]
        places = [(0, 0)] * len(triples)
        with self.accelerator.autocast():
            for query, scores in self.model.score(queries, self.args.per_device_eval_batch_size):
                for at in np.flatnonzero(query_of == query):
                    places[at] = ranker.place(triples[at], candidates, scores.numpy()[is_open])
        return places

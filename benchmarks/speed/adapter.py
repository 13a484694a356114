"""An epoch of one adapter on a sample of Hetionet, beside the `adapters` library with one triple per row."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import Any

import adapters
import numpy as np
import transformers

from knowfuse.knowledge.graphs.graph import HEAD, RELATION, TAIL

from . import trainers
from .masked import NO_DROPOUT
from .timing import Setup, epoch_seconds, floor_seconds

BATCH_SIZE = 64
BATCH = {"per_device_train_batch_size": BATCH_SIZE}


def run(setup: Setup) -> None:
    whole = trainers.graph_in(setup.data)
    queries, query_of = np.unique(whole.triples[:, [HEAD, RELATION]], axis=0, return_inverse=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(setup.english)
    backbone = transformers.AutoModel.from_pretrained(setup.english, **NO_DROPOUT)

    @cache
    def sample(number: int) -> Any:
        """Random queries with all their tails, so that triples per query are as in the whole graph."""
        chosen = np.random.default_rng(number).permutation(len(queries))[: setup.count(3 * BATCH_SIZE)]
        return replace(whole, triples=whole.triples[np.isin(query_of, chosen)])

    def words(triples: np.ndarray, graph: Any) -> Any:
        heads, relations, _ = zip(*graph.in_words(triples), strict=True)
        return tokenizer(list(heads), list(relations), truncation=True)

    def ours(number: int) -> float:
        return epoch_seconds(trainers.one_adapter(setup, sample(number), seed=number, **BATCH))

    def peer(number: int) -> float:
        graph = sample(number)
        tails, labels = np.unique(graph.triples[:, TAIL], return_inverse=True)
        encoded = {**words(graph.triples, graph), "labels": labels.tolist()}
        rows = [dict(zip(encoded, row, strict=True)) for row in zip(*encoded.values(), strict=True)]
        model = adapters.AutoAdapterModel.from_pretrained(setup.english, **NO_DROPOUT)
        model.add_adapter("graph", adapters.SeqBnConfig(reduction_factor=8))
        model.add_classification_head("graph", num_labels=max(2, len(tails)))
        model.train_adapter("graph")
        args = transformers.TrainingArguments(**setup.settings(seed=number, **BATCH))
        collator = transformers.DataCollatorWithPadding(tokenizer)
        return epoch_seconds(adapters.AdapterTrainer(model, args, collator, rows))

    def floor(number: int) -> float:
        graph = sample(number)
        firsts = np.unique(graph.triples[:, [HEAD, RELATION]], axis=0, return_index=True)[1]
        rows = words(graph.triples[firsts], graph)["input_ids"]
        # Gradients pass through the frozen layers.
        backbone.encoder.requires_grad_(False)
        return floor_seconds(setup, backbone, sum(map(len, rows)), len(rows), BATCH_SIZE)

    setup.compare("adapter training", ours, peer, floor)

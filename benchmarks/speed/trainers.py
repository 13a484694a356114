"""Each method's trainer on the benchmarks' data."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import knowfuse
from knowfuse.methods.adapter_fusion.group_trainer import GroupTrainer

from .timing import Setup


@cache
def graph_in(data: Path) -> Any:
    return knowfuse.Graph.load(data / "hetionet")


@cache
def corpus_in(data: Path) -> Any:
    return knowfuse.Corpus.load(data / "chnsenticorp" / "train.tsv", text_column="text_a")


def long_answer(setup: Setup, **settings: Any) -> Any:
    args = knowfuse.LongAnswerConfig(**setup.settings(**settings))
    return knowfuse.LongAnswerTrainer(setup.chinese, args, setup.data / "wsp" / "val.txt")


def structure(setup: Setup, **settings: Any) -> Any:
    args = knowfuse.StructureConfig(**setup.settings(**settings))
    return knowfuse.StructureTrainer(setup.chinese, args, corpus=corpus_in(setup.data))


def adapter_fusion(setup: Setup, graph: Any = None, **settings: Any) -> Any:
    args = knowfuse.AdapterFusionConfig(**setup.settings(partition="metis", **settings))
    return knowfuse.AdapterFusionTrainer(setup.english, args, graph or graph_in(setup.data))


def one_adapter(setup: Setup, graph: Any = None, **settings: Any) -> GroupTrainer:
    outer = adapter_fusion(setup, graph, num_groups=1, probe_fraction=0, **settings)
    ((name, group),) = outer.groups.items()
    return GroupTrainer(outer.model, name, group, outer.graph, outer.builder, outer.args, workspace=outer.workspace)

"""The work before training, stage by stage. Each runs in a new process, where its memory can be told (on Linux)."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import knowfuse


class Cost(NamedTuple):
    """In bytes, `peak` is all that the process held, and `added` what it held beyond the stage's start."""

    stage: str
    seconds: float
    peak: int
    added: int


def in_new_process(function: str, *args: Any) -> list[Cost]:
    command = [sys.executable, __file__, function, *map(str, args)]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return [Cost(*json.loads(line)) for line in lines]


@contextmanager
def stage(name: str) -> Iterator[None]:
    # This sets the peak back to the present size.
    Path("/proc/self/clear_refs").write_text("5")
    before, started = _peak(), time.perf_counter()
    yield
    print(json.dumps(Cost(name, time.perf_counter() - started, _peak(), _peak() - before)))


def _peak() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def read_graph(path: str, name: str = "triples table, reading") -> Any:
    load = knowfuse.Graph.load
    with stage(name):
        return load(path)


def umls(folder: str, model: str) -> None:
    from knowfuse.knowledge.grouping import Grouping

    graph = read_graph(folder, "UMLS, reading")
    with stage("UMLS, 20 groups by METIS"):
        groups = Grouping(graph).groups

    from transformers import AutoTokenizer

    from knowfuse.methods.adapter_fusion.queries import QueryBuilder, TailExamples

    builder = QueryBuilder(AutoTokenizer.from_pretrained(model), 32, 2)
    with stage("UMLS, each group's examples in an epoch's order"):
        for group in groups:
            list(TailExamples(graph, group.triples, builder, False, 0).sampler(64))


def senses(path: str, model: str) -> None:
    load, trainer = knowfuse.Lexicon.load, knowfuse.LongAnswerTrainer
    with stage("senses, reading"):
        lexicon = load(path)
    with stage("senses, examples in an epoch's order"):
        list(trainer(model, f"{path}.out", lexicon).train_dataset.sampler(32))


def corpus(path: str, model: str) -> None:
    trainer, table = knowfuse.StructureTrainer, knowfuse.StructureTable.load()
    args = knowfuse.StructureConfig(f"{path}.out", disable_tqdm=True)
    with stage("corpus, reading and packing"):
        trainer(model, args, table, corpus=knowfuse.Corpus.load(path, text_column="text_a"))


def tails(count: str) -> None:
    import torch

    from knowfuse.methods.adapter_fusion.tail_predictor import TailClassifier

    with stage("tail classifier of BERT-base, 10 steps of 64 queries"):
        classifier = TailClassifier.starting_from(torch.randn(int(count), 768))
        optimizer = torch.optim.AdamW(classifier.parameters(), fused=True)
        for _ in range(10):
            scores = classifier(torch.randn(64, 768, requires_grad=True))
            torch.nn.functional.cross_entropy(scores, torch.arange(64) % int(count)).backward()
            optimizer.step()
            optimizer.zero_grad()


def counter_fitting(folder: str) -> None:
    from knowfuse.vectors import Constraints, refine

    with stage("counter-fitting, from file to file"):
        pairs = Constraints.load(None, Path(folder, "synonyms.txt"), Path(folder, "antonyms.txt"))
        refine(Path(folder, "words.bin"), pairs, method="counter_fitting").save(Path(folder, "refined.bin"))


if __name__ == "__main__":
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    globals()[sys.argv[1]](*sys.argv[2:])

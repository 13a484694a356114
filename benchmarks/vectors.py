"""Every method of `knowfuse vectors` with its defaults, on real data. docs/vectors.md has the method."""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from gensim.test.utils import datapath

from knowfuse import Corpus, KnowledgeBase
from knowfuse.figures import duration, points, span
from knowfuse.vectors import Constraints, TestSets, Vectors, align, embed, encode, options, refine, train
from knowfuse.vectors.bridging.bridge import Bridge
from knowfuse.vectors.pairs import pair_keys

from .vector_data import read_wn18rr, wordnet_glosses

# Each objective with its paper's base, and the held-out constraints that it is meant for.
JOINT = {
    "related_words": ("cbow", "related words"),
    "related_predictions": ("cbow", "related words"),
    "translations": ("skip_gram", "translations"),
    "categories": ("skip_gram", "categories"),
    "contrast": ("skip_gram", "antonyms against synonyms"),
    "ordinal": ("skip_gram", "categories"),
    "related_contexts": ("glove", "related words"),
}
LINKING = {
    "names": "held-out entities, by name",
    "descriptions": "held-out entities, by description",
    "contexts": "held-out entities, by a context",
    "anchors": "held-out entities, by a link's context",
    "relation_mentions": "relations of held-out entities, from a sentence",
}


class Runs:
    """Each family yields a title, the job, and the names of the scores to show. Without names, all are."""

    def __init__(self, data: Path, wordnet: Path) -> None:
        self.data, self.wordnet = data, wordnet
        self.glove = Vectors.load(data / "vectors_en/glove.6B.50d-relativized.txt")

    @cached_property
    def wn18rr(self) -> tuple[KnowledgeBase, list[dict]]:
        return read_wn18rr(self.data / "wn18rr")

    @cached_property
    def entities(self) -> Vectors:
        return embed(self.wn18rr[0])

    def corpus(self, linked: bool = False) -> Corpus:
        return Corpus.load([each if linked else each["text"] for each in self.wn18rr[1]])

    def refine(self) -> Iterator[tuple]:
        folder = self.data / "lexical_constraints"
        pairs = Constraints.load(None, folder / "ppdb_synonyms.txt", sorted(folder.glob("*antonyms.txt")))
        simlex = self.data / "wordsim/SimLex-999.txt"
        tests = TestSets.load([simlex, self.data / "wordsim/EN-WS-353-ALL.txt"], datapath("questions-words.txt"))
        for method in options.REFINEMENTS:
            shown = [simlex.name, "EN-WS-353-ALL.txt", "questions-words.txt"]
            yield method, partial(refine, self.glove, pairs, tests, method=method), shown
        for method in options.REFINEMENTS:
            job = partial(refine, self.glove, pairs, TestSets.load(simlex), method=method, unseen_words=True)
            yield f"{method} --unseen_words", job, [simlex.name]

    def train(self) -> Iterator[tuple]:
        corpus, constraints = wordnet_glosses(self.wordnet), Constraints.load(self.wordnet)
        for objective, (base, measure) in JOINT.items():
            job = partial(train, corpus, constraints, method=base, objectives=objective, size=50)
            yield f"{base} + {objective}", job, [f"held-out {measure}"]

    def embed(self) -> Iterator[tuple]:
        for method in options.GRAPH_MODELS:
            yield method, partial(embed, self.wn18rr[0], method=method), ["test triples"]

    def align(self) -> Iterator[tuple]:
        for method, measure in LINKING.items():
            corpus = None if method in ("names", "descriptions") else self.corpus(linked=method == "anchors")
            yield method, partial(align, self.glove, self.entities, self.wn18rr[0], corpus, method=method), [measure]

    def encode(self) -> Iterator[tuple]:
        """Nothing has seen what is asked: the graph is embedded without it."""
        graph = self.wn18rr[0]

        def job(method: str, entities: Vectors) -> Vectors:
            corpus = None if method in ("cnn", "gated") else self.corpus()
            return encode(self.glove, entities, graph, corpus, method=method).vectors

        without_entities = embed(graph, hold_out_entities=True)
        for method in ("cnn", "attention_lstm", "gated"):
            yield method, partial(job, method, without_entities), []
        # This one encodes no entity, so the held-out ones keep those of their triples that no sentence has.
        asked = Bridge(self.glove, without_entities, graph, self.corpus(), options.EncodeOptions(), ["pairs"])
        about = asked.evidence["pairs"].about
        is_asked = np.isin(pair_keys(graph.triples), pair_keys(about[asked.touches_held(about)]))
        without_triples = embed(replace(graph, triples=graph.triples[~is_asked]))
        yield "relation_sentences", partial(job, "relation_sentences", without_triples), []


def main(argv: list[str] | None = None) -> None:
    families = ["refine", "train", "embed", "align", "encode"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has vectors_en, lexical_constraints, wordsim and wn18rr")
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("--only", nargs="+", choices=families, default=families)
    parser.add_argument("--methods", nargs="+", help="only those whose title has one of these")
    flags = parser.parse_args(argv)
    runs = Runs(flags.data, flags.wordnet)
    for family in flags.only:
        for title, job, shown in getattr(runs, family)():
            if any(each in title for each in flags.methods or [""]):
                started, scores = time.perf_counter(), job().report["scores"]
                took = duration(time.perf_counter() - started)
                for each in (each for each in scores if each["name"] in shown or not shown):
                    figures = (
                        "-" if each[key] is None else points(each[key]) for key in ("baseline", "before", "after")
                    )
                    asked = f"{each['name']}: {each['metric']}, {each['n']:,} of {each['total']:,}"
                    print(
                        family, title, asked, *figures, span(each["gain_interval"], True), took, sep=" | ", flush=True
                    )


if __name__ == "__main__":
    main()

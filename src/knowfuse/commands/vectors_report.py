"""What `knowfuse vectors` prints."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..figures import score_notes, score_table
from ..knowledge.graphs import Graph
from ..vectors.constraints import Constraints
from ..vectors.scores.test_sets import TestSets
from ..vectors.table import Vectors
from .display import print_corpus, print_skips, print_sources, print_table, say

_STAGES = {"constraints": "read", "with_vectors": "with vectors", "held_out": "held out"}
LOW_COVERAGE, PAIRS_SHOWN = 0.05, 3
_COUNTS = {
    "entities_left_out": "Entities of --entity_vectors that are left out, since --knowledge lacks them",
    "entities_from_text": "Entities that had no vector, and got one from their text",
    "entities_without_vector": "Entities that still have no vector, for want of a text that the encoder can read",
}
_CAVEATS = {
    "transd": "The scores are the whole model's. Its projections are not saved.",
    "transr": "The scores are the whole model's. Its projections are not saved.",
    "gated": "Each entity's vector now has its text mixed in. The score is the encoder's, and not that of this mix.",
}


def contents(vectors: Vectors) -> str:
    counts = {name: count for name, count in vectors.summary().items() if count and name != "size"}
    return f"{', '.join(f'{count:,} {name}' for name, count in counts.items())} of {vectors.size} dimensions"


def print_input(given: Any) -> None:
    if isinstance(given, Vectors):
        say(f"Read {contents(given)} from {given.name} ({given.file_format}).")
        print_skips(given.skips.summary(len(given)))
    elif isinstance(given, Constraints | Graph):
        summary = given.summary()
        counts = summary.get("constraints") or {name: summary[name] for name in ("triples", "entities", "relations")}
        say(f"Read {', '.join(f'{count:,} {name}' for name, count in counts.items() if count)}.")
        print_sources(summary["sources"])
        print_skips(summary)
    if isinstance(given, Constraints):
        for kind in ("synonyms", "antonyms"):
            if len(pairs := given.pairs.ends(kind)):
                shown = (" / ".join(given.words[at] for at in pair) for pair in pairs[:: -(-len(pairs) // PAIRS_SHOWN)])
                say(f"  {kind.capitalize()} such as: {'; '.join(shown)}")


def outline(
    vectors: Vectors | None, constraints: Constraints | None, tests: TestSets | None, shown: int
) -> dict[str, Any]:
    """For `knowfuse inspect`. Each example is a row of text."""
    summary: dict[str, Any] = {}
    examples: list[list[str]] = []
    if vectors:
        summary = {**vectors.skips.summary(len(vectors)), "shape": "vectors", **vectors.summary()}
        examples += [
            [key, " ".join(map(str, row[:5]))] for key, row in zip(vectors.keys[:shown], vectors.matrix, strict=False)
        ]
    if constraints:
        summary = constraints.summary() | (
            {"vectors": summary, "with_vectors": constraints.among(vectors).counts()} if vectors else {}
        )
        for kind in ("synonyms", "antonyms", "triples"):
            examples += [
                [kind, " | ".join(constraints.words[at] for at in pair)]
                for pair in constraints.pairs.ends(kind)[:shown]
            ]
    for each in tests.sets if tests else ():
        summary.setdefault("test_sets", []).append({"name": each.name, "questions": len(each.questions)})
        ratings = [""] * shown if each.ratings is None else [f": {rating:g}" for rating in each.ratings[:shown]]
        examples += [
            ["question", " | ".join(words) + rating] for words, rating in zip(each.questions, ratings, strict=False)
        ]
    return {**summary, "examples": examples}


def print_outline(summary: Mapping[str, Any], *inputs: Any) -> None:
    for each in inputs:
        print_input(each)
    if "with_vectors" in summary:
        say(
            f"With a vector for each word: {', '.join(f'{n:,} {kind}' for kind, n in summary['with_vectors'].items())}."
        )
    for each in summary.get("test_sets", ()):
        say(f"Read {each['questions']:,} questions from {each['name']}.")
    print_table(["", "example"], summary["examples"])


def print_outcome(report: Mapping[str, Any]) -> None:
    knowledge = report.get("knowledge", {})
    if "corpus" in report:
        print_corpus(report["corpus"])
    if "trained" in knowledge:
        _print_coverage(knowledge, report["history"][-1])
    elif "passages" in knowledge:
        say(f"Of {knowledge['entities']:,} entities, {knowledge['with_vectors']:,} had a vector.")
        if found := ", ".join(f"{kind} {count:,}" for kind, count in knowledge["passages"].items() if count):
            say(f"Texts with a word that has a vector: {found}. Others cannot be used.")
    for key, line in _COUNTS.items():
        if report.get(key):
            say(f"{line}: {report[key]:,}.")
    print_scores(report)
    step = report["history"][-1]
    if step["method"] in _CAVEATS and report["scores"]:
        say(_CAVEATS[step["method"]])


def _print_coverage(knowledge: Mapping[str, Any], step: Mapping[str, Any]) -> None:
    kinds = [kind for kind, count in knowledge["constraints"].items() if count]
    rows = ([kind, *(f"{knowledge[stage][kind]:,}" for stage in _STAGES)] for kind in kinds)
    print_table(["", *_STAGES.values()], rows, numbers_from=1)
    if unused := [kind for kind in kinds if kind not in knowledge["kinds_used"]]:
        flag = "--objectives" if step["family"] == "train" else "--method"
        say(f"{step['method']} does not use the {' or '.join(unused)}. Another {flag} may.")
    read, covered = (
        sum(map(knowledge[stage].get, knowledge["kinds_used"])) for stage in ("constraints", "with_vectors")
    )
    if covered < LOW_COVERAGE * read:
        advice = "Add text, or lower --min_count" if step["family"] == "train" else "Check their language and spelling"
        say(f"Only {covered:,} of {read:,} constraints have vectors for their words, so little changed. {advice}.")


def print_scores(report: Mapping[str, Any]) -> None:
    if report["scores"]:
        print_table(*score_table(report), numbers_from=2)
        for line in score_notes(report):
            say(line)
    else:
        say("Nothing was scored: too little was held out, and no test set was given.")

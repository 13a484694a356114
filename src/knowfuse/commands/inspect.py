from __future__ import annotations

import argparse
from collections import Counter, deque
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..knowledge import Lexicon, LexiconOptions
from ..knowledge.corpora import Corpus, CorpusOptions
from ..knowledge.entities import KnowledgeBase, Linker
from ..knowledge.entities.linking import MIN_MATCH_RATE
from ..knowledge.graphs import Graph, GraphOptions
from ..knowledge.graphs.guess import looks_like_graph
from ..knowledge.grouping import Grouping, GroupingOptions
from ..knowledge.hub_data import first_paths
from ..knowledge.structures import StructureOptions, StructureTable
from ..knowledge.structures.rows import looks_like_structures
from ..knowledge.structures.table import DEFAULT_TABLE
from ..tasks.data import TaskData
from ..tasks.options import TaskOptions
from ..vectors.files.text import looks_like_vectors
from . import (
    adapter_fusion_report,
    long_answer_report,
    objectives_report,
    structure_report,
    task_report,
    vector_inputs,
    vectors_report,
)
from .display import CELL_LENGTH, print_json, print_table, say
from .parsing import Parser, values_for
from .recipes import expand_recipe
from .task_flags import add_task_files

RECORDS_SHOWN = 5
_FOR_VECTORS = ("vectors?", "constraints?", "tests?")


def run(argv: list[str]) -> None:
    parser = Parser(
        prog="knowfuse inspect",
        usage="%(prog)s [RECIPE.yaml] FILE... [flags]",
        description="Show what is read from knowledge or a task, what is skipped, and how a graph splits into groups.",
        allow_abbrev=False,
    )
    parser.add_argument("files", nargs="*", metavar="FILE", help="files, folders or Hub ids")
    parser.add_argument("--knowledge", nargs="+", metavar="FILE", help="the same, as `infuse` takes them")
    parser.add_argument("--corpus", nargs="+", help="text to hold against entities' names or characters' structures")
    parser.add_argument("--min_match_rate", type=float, default=MIN_MATCH_RATE, help="as for --method objectives")
    parser.add_argument("--method", choices=_KINDS, help="read as this method would. Default: by the files and flags")
    parser.add_argument("--json", action="store_true", help="print the report's 'knowledge' object and a few records")
    parser.add_argument("--chart", metavar="FILE", help="draw a graph's groups to a .png, .svg or .pdf file")
    add_task_files(parser, required=False)
    parser.add_options(LexiconOptions, GraphOptions, GroupingOptions, StructureOptions, CorpusOptions, TaskOptions)
    vector_inputs.add_flags(parser, _FOR_VECTORS)
    flags = parser.parse_intermixed_args(expand_recipe(argv, only=parser.flag_names))
    flags.files = flags.files or flags.knowledge or []
    if flags.train_file or flags.task or flags.label_column:
        return _inspect_task(flags)
    if len(flags.files) == 1 and not flags.method and looks_like_vectors(Path(flags.files[0]).expanduser()):
        flags.vectors, flags.files, flags.knowledge = flags.files[0], [], None
    if flags.vectors or flags.synonyms or flags.antonyms or flags.similarity or flags.analogies:
        return _inspect_vectors(flags)
    if not (flags.files or flags.corpus or flags.method == "structure"):
        parser.error("name the files to inspect")
    return _KINDS[_method(flags)](flags)


def _method(flags: argparse.Namespace) -> str:
    def given(*classes: type) -> set[str]:
        return {each.name for kind in classes for each in fields(kind) if getattr(flags, each.name) != each.default}

    for_lexicon, for_graph = (
        given(LexiconOptions),
        given(GraphOptions, GroupingOptions) | ({"chart"} if flags.chart else set()),
    )
    for_lexicon, for_graph = for_lexicon - for_graph, for_graph - for_lexicon
    if flags.method:
        return flags.method
    if (
        (flags.corpus and not flags.files)
        or given(StructureOptions) - given(GraphOptions)
        or DEFAULT_TABLE in flags.files
    ):
        return "structure"
    if for_lexicon and for_graph:
        raise InputError(f"--{min(for_lexicon)} is for a lexicon and --{min(for_graph)} for a graph; give one of them")
    options = GraphOptions(**values_for(GraphOptions, flags))
    paths = [] if for_lexicon or for_graph else first_paths(flags.files, flags.dataset_config)
    if paths and looks_like_structures(paths[0], options):
        return "structure"
    if flags.corpus or flags.alias_column:
        return "objectives"
    is_graph = for_graph or any(looks_like_graph(path, options) for path in paths)
    return "adapter_fusion" if is_graph else "long_answer"


def _inspect_lexicon(flags: argparse.Namespace) -> None:
    try:
        lexicon = Lexicon.load(*flags.files, **values_for(LexiconOptions, flags))
    except InputError as error:
        if flags.method or "_column" not in str(error):
            raise
        raise InputError(
            f"{error}. If it is a graph, add --method adapter_fusion; if a list of entities, --method objectives; "
            "if running text, put --corpus before it; if a task, --train_file"
        ) from error
    summary, shown = lexicon.summary(), lexicon.records[:RECORDS_SHOWN]
    columns = [name for name in shown[0]._fields if name != "id" or any(record[3] for record in shown)]
    rows = [record[: len(columns)] for record in shown]
    if flags.json:
        return print_json({**summary, "examples": [dict(zip(columns, row, strict=True)) for row in rows]}, indent=2)
    long_answer_report.print_outline({"knowledge": summary})
    print_table(columns, rows)
    if not flags.method and len(summary.get("categories", ())) > 1:
        say("This is how --method long_answer reads it. For a graph, add --method adapter_fusion.")
    return None


def _inspect_graph(flags: argparse.Namespace) -> None:
    options = GroupingOptions(**values_for(GroupingOptions, flags))
    graph = Graph.load(*flags.files, **values_for(GraphOptions, flags))
    grouping, columns = Grouping(graph, options).summary(), ("head", "relation", "tail")
    shown = graph.in_words(graph.triples[:: max(1, len(graph) // RECORDS_SHOWN)][:RECORDS_SHOWN])
    if flags.chart:
        # Imported here since it takes longer than reading most files.
        from ..charts import draw_groups

        draw_groups(grouping, flags.chart)
    if flags.json:
        examples = [dict(zip(columns, triple, strict=True)) for triple in shown]
        return print_json({**graph.summary(), "grouping": grouping, "examples": examples}, indent=2)
    adapter_fusion_report.print_outline({"knowledge": graph.summary(), "grouping": grouping})
    return print_table(columns, shown)


def _inspect_structures(flags: argparse.Namespace) -> None:
    table = StructureTable.load(*flags.files, **values_for(StructureOptions, flags))
    outline: dict[str, Any] = {}
    shown = list(table.parts)[:: max(1, len(table) // RECORDS_SHOWN)][:RECORDS_SHOWN]
    examples = [{"character": each, "parts": " ".join(table.decompose(each))} for each in shown]
    if flags.corpus:
        corpus, counts, examples = Corpus.load(*flags.corpus, **values_for(CorpusOptions, flags)), Counter[str](), []
        for text in corpus:
            counts.update(text)
            examples += [{"text": text[:CELL_LENGTH]}] if len(examples) < RECORDS_SHOWN else []
        corpus.require_chinese(counts)
        outline = {"corpus": corpus.summary(), "coverage": table.coverage(counts)}
    if flags.json:
        return print_json({**table.summary(), **outline, "examples": examples}, indent=2)
    structure_report.print_outline({"knowledge": table.summary(), **outline})
    return print_table(list(examples[0]), (list(example.values()) for example in examples))


def _inspect_entities(flags: argparse.Namespace) -> None:
    knowledge = KnowledgeBase.load(*flags.files, **values_for(GraphOptions, flags))
    outline: dict[str, Any] = {}
    if flags.corpus:
        corpus, linker = Corpus.load(*flags.corpus, **values_for(CorpusOptions, flags)), Linker(knowledge)
        deque(linker.link(corpus), maxlen=0)
        corpus.require_text()
        linker.require_matches(corpus.name, flags.min_match_rate)
        outline = {"corpus": corpus.summary(), "mentions": linker.summary()}
    count = len(knowledge.entities)
    examples = [
        {
            "name": knowledge.name(entity),
            "aliases": "; ".join(knowledge.names_of(entity)[1:]),
            "types": "; ".join(knowledge.types[kind] for kind in knowledge.types_of(entity)),
            "description": knowledge.description(entity) or "",
        }
        for entity in range(0, count, max(1, count // RECORDS_SHOWN))[:RECORDS_SHOWN]
    ]
    if flags.json:
        return print_json({**knowledge.summary(), **outline, "examples": examples}, indent=2)
    objectives_report.print_outline({"knowledge": knowledge.summary(), **outline})
    return print_table(list(examples[0]), (list(example.values()) for example in examples))


def _inspect_vectors(flags: argparse.Namespace) -> None:
    flags.knowledge = flags.files or None
    vectors, constraints, tests = vector_inputs.read(flags, _FOR_VECTORS)
    summary = vectors_report.outline(vectors, constraints, tests, RECORDS_SHOWN)
    if flags.json:
        return print_json(summary, indent=2)
    return vectors_report.print_outline(summary, vectors, constraints)


def _inspect_task(flags: argparse.Namespace) -> None:
    if not (train := flags.train_file or flags.files):
        raise InputError("name the task's files with --train_file")
    data = TaskData.load(train, flags.validation_file, flags.test_file, **values_for(TaskOptions, flags))
    outline, rows = {"task": data.task.kind, "data": data.summary()}, data.splits["train"].rows[:RECORDS_SHOWN]
    examples = [
        {"text": row.text, "pair": row.pair, "options": row.options, "label": data.task.reference(row)} for row in rows
    ]
    if flags.json:
        return print_json({**outline, "examples": examples}, indent=2)
    task_report.print_outline(data.summary(), data.task)
    shown = [name for name in examples[0] if name == "label" or any(each[name] for each in examples)]
    return print_table(shown, ([str(each[name]) for name in shown] for each in examples))


_KINDS = {
    "long_answer": _inspect_lexicon,
    "adapter_fusion": _inspect_graph,
    "structure": _inspect_structures,
    "objectives": _inspect_entities,
    "entities": _inspect_entities,
}

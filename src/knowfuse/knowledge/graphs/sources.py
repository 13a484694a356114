"""Reading all of a graph's sources: the triples first, and then the tables that are about them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations
from typing import Any

import pyarrow.compute as pc

from ...errors import InputError
from ..split_names import split_in
from ..table import Table
from .files import Source, find_sources
from .node_tables import read_nodes, read_relations, with_node_header
from .options import GraphOptions
from .parts import GraphPart
from .roles import Used, companion_role, describes, holds_triples, is_named_as_companion
from .splits import by_split_column
from .triple_tables import read_triples, with_triple_header


def read_parts(given: Sequence[Any], options: GraphOptions) -> list[GraphPart]:
    sources = list(find_sources(given, options))
    graphs: dict[Source, list[GraphPart]] = {}
    companions: dict[Source, Table] = {}
    unsure: dict[Source, Table] = {}

    def take_triples(source: Source, content: Table | GraphPart) -> None:
        if options.triples_file and source.is_found and not split_in(source.name):
            return
        graphs[source] = [content] if isinstance(content, GraphPart) else _triples_by_split(content, options)

    for source in sources:
        with _unless_left_out(source, options):
            if isinstance(content := source.read(options), Table):
                is_triples = source.role == "triples" if source.role else holds_triples(content, options)
                if not is_triples:
                    (unsure if is_triples is None else companions)[source] = content
                    continue
            if content:
                take_triples(source, content)
    # With no sure triples to compare with, the table with the fewest second values is taken first.
    for source, table in sorted(unsure.items(), key=lambda item: _variety(item[1])):
        with _unless_left_out(source, options):
            if describes(table, Used.by(part for parts in graphs.values() for part in parts), options):
                companions[source] = table
            else:
                take_triples(source, table)
    if not graphs and len(companions) == 1:
        _triples_by_split(next(iter(companions.values())), options)  # Says what the table lacks.
    if not graphs:
        names = ", ".join(source.name for source in sources) or "the folder is empty"
        raise InputError(f"found no triples ({names}); name their file with --triples_file")

    _set_dev_and_test_aside(graphs)
    about = _read_companions(companions, [part for parts in graphs.values() for part in parts], options)
    read = graphs | {source: [part] for source, part in about.items()}
    return [part for each in sources for part in read.get(each) or [GraphPart(each.name, details={"role": "not used"})]]


@contextmanager
def _unless_left_out(source: Source, options: GraphOptions) -> Iterator[None]:
    """Once `--triples_file` has chosen, a stray file in the folder no longer stops the run."""
    is_stray = source.is_found and not is_named_as_companion(source.name) and not split_in(source.name)
    try:
        yield
    except InputError as error:
        if not is_stray:
            raise
        if not options.triples_file:
            raise InputError(f"{error}. To leave the file out, name the others with --triples_file") from error


def _triples_by_split(table: Table, options: GraphOptions) -> list[GraphPart]:
    parts = []
    for split, rows in by_split_column(with_triple_header(table, options)).items():
        parts.append(read_triples(rows, options))
        parts[-1].set_aside(split)
    return parts


def _variety(table: Table) -> float:
    return len({row.text(1) for row in table.rows}) / len(table.rows)


def _set_dev_and_test_aside(graphs: dict[Source, list[GraphPart]]) -> None:
    has_several_folders = len({source.folder for source in graphs}) > 1
    for source, parts in graphs.items():
        # On its own, "lab_test.csv" is about lab tests.
        split = split_in(source.name, whole=len(graphs) == 1)
        split = split or (split_in(source.folder, whole=True) if has_several_folders else "")
        for part in parts:
            if not source.role and part.details["role"] == "triples":
                part.set_aside(split)
    if all(part.set_aside_as for parts in graphs.values() for part in parts):
        name = next(iter(graphs)).name
        raise InputError(f"{name}: dev and test files are never trained on; if this is none, add --triples_file {name}")


def _read_companions(
    tables: dict[Source, Table], graphs: list[GraphPart], options: GraphOptions
) -> dict[Source, GraphPart]:
    used, parts = Used.by(graphs if tables else ()), {}
    for source, table in tables.items() if used.entities else ():
        role = source.role or companion_role(table, used, source.is_found, options)
        if source.is_found and getattr(options, f"{role}_file", None):
            continue
        if role == "nodes":
            parts[source] = read_nodes(with_node_header(table, options), used.entities, options)
        elif role == "relations":
            parts[source] = read_relations(with_node_header(table, options), used.relations)
    for first, second in combinations(parts.values(), 2):
        both = first.nodes.join(second.nodes, "id", join_type="inner", right_suffix="2")
        if pc.any(pc.not_equal(both["name"], both["name2"])).as_py():
            raise InputError(f"{first.name} and {second.name} name entities differently; choose with --nodes_file")
        if any(first.relation_names.get(id, name) != name for id, name in second.relation_names.items()):
            raise InputError(f"{first.name} and {second.name} name relations differently; choose with --relations_file")
    return parts

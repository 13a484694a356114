"""Which of the given files, or of a folder's, hold triples, nodes and relations, and which are dev and test."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from ...errors import InputError
from ..readers import format_by_name, format_of, read_file
from ..readers.frames import read_frame
from ..readers.json_records import json_table, json_values
from ..readers.obo_graph import read_obo_graph
from ..readers.rdf import read_rdf
from ..readers.umls import read_umls, umls_folders
from ..table import Table
from .node_tables import key_column, names_nodes, read_nodes, read_relations, with_node_header
from .options import GraphOptions
from .parts import TRIPLE_COLUMNS, GraphPart
from .triple_tables import names_triples, read_triples, with_triple_header

_WHOLE_GRAPHS: dict[str, Callable[[Path, GraphOptions], GraphPart]] = {
    "obo": read_obo_graph,
    "ntriples": read_rdf,
    "turtle": read_rdf,
    "umls": read_umls,
}
_SPLITS = {"dev": "dev", "val": "dev", "valid": "dev", "validation": "dev", "test": "test", "testing": "test"}
_SPLIT_NAME = re.compile(rf"(?<![a-z])({'|'.join(_SPLITS)})(?:set)?(?![a-z])|(验证|测试)集")
_PROSE = re.compile("readme|licen[cs]e|citation|changelog|notice")
_NODES_NAME = re.compile("node|entit|concept|节点|实体")
_RELATIONS_NAME = re.compile("rel|metaedge|predicate|关系")


@dataclass
class _Source:
    """`role` is set where a flag gives it. `is_found` is true for a file that only its folder was given for."""

    content: Any
    role: str = ""
    is_found: bool = False


def read_parts(given: Sequence[Any], options: GraphOptions) -> list[GraphPart]:
    graphs: list[tuple[_Source, GraphPart]] = []
    others: list[tuple[_Source, Table]] = []
    unused: list[str] = []
    for source in _sources(given, options):
        content = _read(source, options)
        if isinstance(content, Table) and (source.role or _role_of(content, options)) == "triples":
            content = read_triples(with_triple_header(content, options), options)
        if isinstance(content, Table):
            others.append((source, content))
        elif content and not (options.triples_file and source.is_found and not _split_of(content.name)):
            graphs.append((source, content))
        else:
            unused.append(source.content.name)
    if not graphs and len(others) == 1:
        read_triples(with_triple_header(others[0][1], options), options)  # Says what the table lacks.
    if not graphs:
        names = ", ".join([*(table.name for _, table in others), *unused]) or "the folder is empty"
        raise InputError(f"found no triples ({names}); name their file with --triples_file")
    _set_dev_and_test_aside(graphs)
    parts = [part for _, part in graphs]
    parts += _read_others(others, parts, options)
    return parts + [GraphPart(name, details={"role": "not used"}) for name in unused]


def _sources(given: Sequence[Any], options: GraphOptions) -> Iterator[_Source]:
    if len(given) == 1 and isinstance(given[0], list | tuple) and all(map(_is_path, given[0])):
        given = given[0]
    if not given:
        raise InputError("no knowledge was given")
    paths = [Path(source).expanduser() for source in given if _is_path(source)]
    seen = set()
    for role in ("triples", "nodes", "relations"):
        flagged = getattr(options, f"{role}_file") or []
        for name in [flagged] if _is_path(flagged) else flagged:
            places = [*(folder / name for folder in paths), Path(name).expanduser()]
            path = next((place for place in places if place.exists()), places[-1])
            seen.add(path.resolve())
            yield _Source(path, role)
    for path in paths:
        # UMLS is one source, whichever of its files are named.
        path = path.parent if ".rrf" in path.name.lower() and path.is_file() else path
        releases = umls_folders(path) if path.is_dir() else []
        if len(releases) > 1:
            raise InputError(f"{path}: holds several UMLS releases; give --knowledge one, such as {releases[-1]}")
        is_folder = path.is_dir() and not releases
        for file in sorted(path.glob("[!.~]*")) if is_folder else releases or [path]:
            if file.resolve() not in seen:
                seen.add(file.resolve())
                yield _Source(file, is_found=is_folder)
    yield from (_Source(source) for source in given if not _is_path(source))


def _read(source: _Source, options: GraphOptions) -> Table | GraphPart | None:
    if not isinstance(path := source.content, Path):
        return read_frame(path)
    if source.is_found and (path.is_dir() or _PROSE.match(path.name.lower()) or not format_by_name(path)):
        return None
    file_format = "umls" if path.is_dir() else format_of(path, options)
    if file_format in _WHOLE_GRAPHS:
        return _WHOLE_GRAPHS[file_format](path, options)
    if file_format == "json":
        return json_table(path, json_values(path, options))
    if not isinstance(table := read_file(path, options), Table):
        raise InputError(f"{path.name}: {file_format} files are read as a lexicon, not as a graph")
    return table


def _role_of(table: Table, options: GraphOptions) -> str:
    triples = with_triple_header(table, options)
    if names_triples(triples, options):
        return "triples"
    if triples.header or with_node_header(table, options).header or _NODES_NAME.search(table.name.lower()):
        return ""
    is_numbered = any(str(getattr(options, f"{role}_column")).isdecimal() for role in TRIPLE_COLUMNS)
    return "triples" if triples.width == len(TRIPLE_COLUMNS) or (is_numbered and triples.width > 3) else ""


def _split_of(name: str) -> str:
    found = _SPLIT_NAME.search(name.lower())
    return "" if not found else _SPLITS.get(found[1]) or ("dev" if found[2] == "验证" else "test")


def _set_dev_and_test_aside(graphs: list[tuple[_Source, GraphPart]]) -> None:
    for source, part in graphs:
        # On its own, "lab_test.csv" is about lab tests.
        is_plain = len(graphs) > 1 or _SPLIT_NAME.fullmatch(part.name.lower().split(".")[0])
        if not source.role and is_plain and part.details["role"] == "triples" and (split := _split_of(part.name)):
            part.set_aside_as = part.details["role"] = split
    if all(part.set_aside_as for _, part in graphs):
        name = graphs[0][1].name
        raise InputError(f"{name}: dev and test files are never trained on; if this is none, add --triples_file {name}")


def _read_others(
    others: list[tuple[_Source, Table]], graphs: list[GraphPart], options: GraphOptions
) -> list[GraphPart]:
    def used(*columns: str) -> set[str]:
        return {value for part in graphs for name in columns for value in part.triples[name].unique().to_pylist()}

    entities, relations = (used("head", "tail"), used("relation")) if others else (set(), set())
    parts = []
    for source, table in others if entities else ():
        headed, role = with_node_header(table, options), source.role
        if not role:
            named = key_column(headed, entities)[1] / len(entities), key_column(headed, relations)[1] / len(relations)
            is_about_nodes = bool(_NODES_NAME.search(table.name.lower()))
            if named[1] and not is_about_nodes and (named[1] > named[0] or _RELATIONS_NAME.search(table.name.lower())):
                role = "relations"
            elif (named[0] and (is_about_nodes or 2 * named[0] > 1)) or names_nodes(headed) or not source.is_found:
                role = "nodes"
            if source.is_found and getattr(options, f"{role}_file", None):
                role = ""
        if role == "nodes":
            parts.append(read_nodes(headed, entities, options))
        elif role == "relations":
            parts.append(read_relations(headed, relations))
        else:
            parts.append(GraphPart(table.name, details={"role": "not used"}))
    _check_that_names_agree(parts)
    return parts


def _check_that_names_agree(parts: list[GraphPart]) -> None:
    for at, first in enumerate(parts):
        for second in parts[at + 1 :]:
            both = first.nodes.join(second.nodes, "id", join_type="inner", right_suffix="2")
            if pc.any(pc.not_equal(both["name"], both["name2"])).as_py():
                raise InputError(f"{first.name} and {second.name} name entities differently; choose with --nodes_file")
            if any(first.relation_names.get(id, name) != name for id, name in second.relation_names.items()):
                raise InputError(
                    f"{first.name} and {second.name} name relations differently; choose with --relations_file"
                )


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)

"""From the paths and tables that the user gives to what they hold."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..hub_data import local_file
from ..readers import format_by_name, format_of, is_path, read_file
from ..readers.frames import read_frame
from ..readers.json_records import JsonValues, json_table, json_values
from ..readers.obo_graph import read_obo_graph
from ..readers.rdf import read_rdf
from ..readers.umls import read_umls, umls_folders
from ..readers.wordnet import wordnet_files
from ..readers.wordnet_graph import read_wordnet_graph
from ..table import Table
from .options import GraphOptions
from .parts import GraphPart

_WHOLE_GRAPHS: dict[str, Callable[[Path, GraphOptions], GraphPart]] = {
    "obo": read_obo_graph,
    "ntriples": read_rdf,
    "turtle": read_rdf,
    "umls": read_umls,
    "wordnet": read_wordnet_graph,
}
_PROSE = re.compile("readme|licen[cs]e|citation|changelog|notice|notes")


@dataclass(eq=False)
class Source:
    """`role` is set where a flag gives it. `is_found` is true for a file that only its folder was given for."""

    given: Any
    role: str = ""
    is_found: bool = False

    @property
    def name(self) -> str:
        return self.given.name if isinstance(self.given, Path) else type(self.given).__name__

    @property
    def folder(self) -> str:
        return self.given.parent.resolve().name if isinstance(self.given, Path) else ""

    def read(self, options: GraphOptions) -> Table | GraphPart | None:
        """None for what lies in a folder and is no data."""
        if not isinstance(path := self.given, Path):
            return read_frame(path)
        is_no_data = path.is_dir() or _PROSE.match(path.name.lower()) or not format_by_name(path)
        if self.role == "none":
            return None
        if self.is_found and (is_no_data or not path.stat().st_size):
            return None
        file_format = (format_by_name(path) or "umls") if path.is_dir() else format_of(path, options)
        if file_format in _WHOLE_GRAPHS:
            return _WHOLE_GRAPHS[file_format](path, options)
        if file_format == "json":
            if is_node_link(values := json_values(path, options)):
                raise InputError(f"{path.name}: holds both nodes and links; save each list as a file, and give both")
            return json_table(path, values)
        table = read_file(path, options)
        assert isinstance(table, Table)
        return table


def is_node_link(values: JsonValues) -> bool:
    """NetworkX's layout."""
    document = values[0][1] if len(values) == 1 and isinstance(values[0][1], dict) else {}
    return isinstance(document.get("nodes"), list) and isinstance(document.get("links", document.get("edges")), list)


def find_sources(given: Sequence[Any], options: GraphOptions) -> Iterator[Source]:
    """Each file once: first those that a flag names, then those given and those in the given folders."""
    if not given:
        raise InputError("no knowledge was given")
    paths = [Path(source).expanduser() for source in given if is_path(source)]
    seen = set()
    for source in (*_flagged(paths, options), *(source for path in paths for source in _at(path))):
        if source.given.resolve() not in seen:
            seen.add(source.given.resolve())
            yield source
    yield from (Source(source) for source in given if not is_path(source))


def _flagged(folders: list[Path], options: GraphOptions) -> Iterator[Source]:
    for role in ("triples", "nodes", "relations"):
        names: Any = getattr(options, f"{role}_file") or []
        for name in [names] if is_path(names) else names:
            places = [*(folder / name for folder in folders), local_file(name, options.dataset_config)]
            yield Source(next((place for place in places if place.exists()), places[-1]), role)


def _at(path: Path) -> list[Source]:
    # UMLS is one source, whichever of its files are named.
    path = path.parent if ".rrf" in path.name.lower() and path.is_file() else path
    if not path.is_dir() or wordnet_files(path):
        return [Source(path)]
    if len(releases := umls_folders(path)) > 1:
        raise InputError(f"{path}: holds several UMLS releases; give --knowledge one, such as {releases[-1]}")
    files = sorted(path.glob("[!.~]*"))
    if not releases:
        return [Source(file, is_found=True) for file in files]
    # What lies beside UMLS is mostly its own documentation, so it is only listed.
    beside = [file for file in files if file.is_file() and path != releases[0]]
    return [Source(releases[0]), *(Source(file, "none") for file in beside if file.name != "SemGroups.txt")]

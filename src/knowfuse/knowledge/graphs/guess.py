"""Whether a file is a graph or a lexicon, for `knowfuse inspect` when no method says which."""

from __future__ import annotations

from pathlib import Path

from ..headed import squeezed
from ..readers import GRAPH_FORMATS, format_by_name, format_of, read_file
from ..readers.json_records import json_table, json_values
from ..table import Table
from .files import is_node_link
from .options import GraphOptions
from .triple_tables import ends_in, with_triple_header


def looks_like_graph(path: Path, options: GraphOptions) -> bool:
    """An OBO file and a table of entity, attribute and value are both, and count as lexicons."""
    if path.is_dir():
        return format_by_name(path) != "wordnet"
    file_format = format_of(path, options)
    if file_format in GRAPH_FORMATS or {".sif", ".spo"} & set(path.suffixes):
        return True
    if file_format in ("obo", "wordnet"):
        return False
    values = json_values(path, options) if file_format == "json" else []
    if is_node_link(values):
        return True
    read = json_table(path, values) if values else read_file(path, options)
    if not isinstance(read, Table):
        return False
    table = with_triple_header(read, options)
    if table.header:
        ends = ends_in(list(map(squeezed, table.header)))
        return ends is not None and ends[0] not in ("entity", "实体")
    # In a graph, what is a tail in one row is often the head of another.
    heads, tails = set(table.values(0)), table.values(2)
    return table.width == 3 and 4 * sum(tail in heads for tail in tails) > len(tails)

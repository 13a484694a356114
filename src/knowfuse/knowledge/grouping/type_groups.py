"""The user's own table of which type is in which group."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter

from ...errors import InputError
from ..graphs.graph import Graph
from ..headed import Headed
from ..hub_data import local_file
from ..options import FileOptions
from ..readers import read_file
from ..table import Table

UNLISTED = "unlisted"
_HEADERS = (
    ("type", "semantictype", "tui", "sty", "kind", "类型"),
    ("group", "collection", "组", "分组"),
    ("parent", "上级"),
)


def read_type_groups(file: str, graph: Graph) -> tuple[dict[str, str], dict[str, str]]:
    """Each of the graph's types' group, and each group's parent. Also reads the layout of `SemGroups.txt`."""
    path = local_file(file)
    if not isinstance(read := read_file(path, FileOptions()), Table):
        raise InputError(f"{path.name}: expected a table of type, group and, optionally, parent")
    table = Headed.of(read, lambda cells: all(set(cells) & set(names) for names in _HEADERS[:2]))
    table.check_widths()
    columns = map(table.find, _HEADERS) if table.header else (2, 1, None) if table.width == 4 else (0, 1, 2)
    types = {name.casefold(): name for name in graph.types}
    types |= {code.casefold(): name for code, name in graph.type_system.codes.items()}
    groups: dict[str, str] = {}
    parents: dict[str, str] = {}
    for row, kind, group, parent in zip(table.rows, *map(table.values, columns), strict=True):
        if not group:
            raise InputError(f"{path.name}, {row.place}: expected a type and its group")
        if (name := types.get(kind.casefold())) and groups.setdefault(name, group) != group:
            raise InputError(f"{path.name}, {row.place}: {kind!r} is already in the group {groups[name]!r}")
        if parent and parents.setdefault(group, parent) != parent:
            raise InputError(f"{path.name}, {row.place}: {group!r} already has the parent {parents[group]!r}")
    if not groups:
        raise InputError(f"{path.name}: lists none of the graph's types, such as {graph.types[0]!r}")
    try:
        TopologicalSorter({group: [parent] for group, parent in parents.items()}).prepare()
    except CycleError as error:
        raise InputError(f"{path.name}: {error.args[1][0]!r} is its own ancestor") from error
    return dict.fromkeys(graph.types, UNLISTED) | groups, parents

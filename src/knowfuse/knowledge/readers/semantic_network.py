"""UMLS's Semantic Network (`SRSTR`, `SRDEF`) and the semantic groups of its types."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...errors import InputError
from ..graphs.parts import SemanticNetwork
from .files import read_text

# The NLM's 15 semantic groups (McCray et al., 2001), by the numbers of their types. A release does not include them.
_SEMANTIC_GROUPS = {
    "Activities & Behaviors": "51 52 53 54 55 56 57 64 66",
    "Anatomy": "17 18 21 22 23 24 25 26 29 30 31",
    "Chemicals & Drugs": "103 104 109 110 111 114 115 116 118 119 120 121 122 123 124 125 126 127 129 130 "
    "131 192 195 196 197 200",
    "Concepts & Ideas": "77 78 79 80 81 82 89 102 169 170 171 185",
    "Devices": "74 75 203",
    "Disorders": "19 20 33 37 46 47 48 49 50 184 190 191",
    "Genes & Molecular Sequences": "28 85 86 87 88",
    "Geographic Areas": "83",
    "Living Beings": "1 2 4 5 7 8 10 11 12 13 14 15 16 96 97 98 99 100 101 194 204",
    "Objects": "71 72 73 167 168",
    "Occupations": "90 91",
    "Organizations": "92 93 94 95",
    "Phenomena": "34 38 67 68 69 70",
    "Physiology": "32 39 40 41 42 43 44 45 201",
    "Procedures": "58 59 60 61 62 63 65",
}


def semantic_groups(folder: Path, names: Mapping[str, str]) -> dict[str, str]:
    """Each type's group. `names` are the types by their codes. A `SemGroups.txt` near the folder is preferred."""
    groups = {f"T{int(number):03}": group for group, numbers in _SEMANTIC_GROUPS.items() for number in numbers.split()}
    if path := _find(folder, "SemGroups.txt"):
        groups |= {code: group for _, group, code, *_ in _rows(path, 4)}
    return {name: groups[code] for code, name in names.items() if code in groups}


def find_semantic_network(folder: Path, given: str | None) -> SemanticNetwork | None:
    path = Path(given, "SRSTR") if given else _find(folder, "SRSTR")
    if given and not Path(given, "SRSTR").is_file():
        raise InputError(f"--semantic_network: {given} is not a folder with SRSTR")
    return read_semantic_network(path) if path else None


def read_semantic_network(path: Path) -> SemanticNetwork:
    """A link passes down to the subtypes of both its ends, unless it is DNI (not inherited) or a B row blocks it."""
    parents, links = {}, defaultdict(list)
    for first, relation, second, status, *_ in _rows(path, 4):
        if relation == "isa":
            parents[first] = second
        else:
            links[status].append((first, relation, second))
    symmetric = set()
    if (definitions := path.with_name("SRDEF")).is_file():
        inverses = {row[2]: row[9] for row in _rows(definitions, 10) if row[0] == "RL"}
        symmetric = {name for name, inverse in inverses.items() if name == inverse}
        # SRSTR holds the hierarchy of relations too.
        parents = {name: parent for name, parent in parents.items() if name not in inverses}
    below: dict[str, set[str]] = defaultdict(set)
    for name in parents:
        ancestor = name
        while ancestor and name not in below[ancestor]:
            below[ancestor].add(name)
            ancestor = parents.get(ancestor, "")

    def inherited(status: str) -> set[tuple[str, str, str]]:
        return {
            (a, relation, b) for first, relation, second in links[status] for a in below[first] for b in below[second]
        }

    relations: dict[str, set[str]] = {name: set() for name in parents}
    for first, relation, second in (inherited("D") - inherited("B")) | set(links["DNI"]):
        # A symmetric link is listed in one direction, and either one.
        for name in (first, second) if relation in symmetric else (first,):
            relations.setdefault(name, set()).add(relation)
    return SemanticNetwork(
        {name: frozenset(each) for name, each in relations.items()},
        {name: parent for name, parent in parents.items() if parent},
    )


def _find(folder: Path, name: str) -> Path | None:
    folder = folder.resolve()
    places = (folder, folder / "NET", folder.parent / "NET", folder.parent)
    return next((place / name for place in places if (place / name).is_file()), None)


def _rows(path: Path, width: int) -> Iterator[list[str]]:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if len(cells := line.strip().split("|")) >= width:
            yield cells
        elif line.strip():
            raise InputError(f"{path.name}, line {number}: expected {width} cells between '|'; was the file cut off?")

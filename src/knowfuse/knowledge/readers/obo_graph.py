"""An OBO ontology as a graph: each `is_a` and `relationship` is a triple, and a term's `namespace` is its type."""

from __future__ import annotations

from pathlib import Path

from ..graphs.parts import GraphPart, Node
from ..options import FileOptions
from ..records import clean
from ..skips import Skips
from .obo import EXACT_SYNONYM, read_stanzas


def read_obo_graph(path: Path, options: FileOptions) -> GraphPart:
    stanzas = read_stanzas(path, options)
    triples, nodes, skips = [], [], Skips()
    for term in stanzas["Term"]:
        id, place = term.first("id"), f"term at line {term.line}"
        links = [["is_a", *value.split()] for value in term.tags["is_a"]]
        links += [value.split() for value in term.tags["relationship"]]
        is_obsolete = term.first("is_obsolete") == "true"
        if not is_obsolete:
            nodes.append(Node(id, *(clean(term.first(tag)) or None for tag in ("name", "namespace", "def"))))
            nodes += [Node(id, alias=clean(alias) or None) for alias in term.tags[EXACT_SYNONYM]]
        for link in links:
            if is_obsolete or not id or len(link) < 2:
                skips.add("obsolete term" if is_obsolete else "link without both ends", f"{path.name}, {place}")
            else:
                triples.append((id, link[0], link[1], place))
    return GraphPart.of_rows(
        path.name,
        triples,
        nodes,
        relation_names={each.first("id"): name for each in stanzas["Typedef"] if (name := clean(each.first("name")))},
        if_unnamed="term that is obsolete or not defined",
        skips=skips,
        details={"role": "triples"},
    )

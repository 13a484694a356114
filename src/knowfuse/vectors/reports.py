"""What vectors carry with them: each step that made them, and the last step's scores."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..errors import InputError
from ..training.output import VECTORS_REPORT
from .table import Vectors


def made(
    keys: list[str],
    matrix: np.ndarray,
    settings: Any,
    *,
    inputs: Iterable[Vectors] = (),
    graphs: Iterable[Any] = (),
    corpus: Any = None,
    **findings: Any,
) -> Vectors:
    """`graphs` are the knowledge that went in, and `findings` the `scores` and whatever else there is to say."""
    if not np.isfinite(matrix).all():
        raise InputError("training diverged, so nothing was saved; lower --learning_rate")
    inputs, graphs = list(inputs), list(graphs)
    sources = [source for graph in graphs for source in graph.sources if source.get("role") != "not used"]
    step = {
        "family": settings.family,
        "method": settings.title,
        "vectors": [each.name for each in inputs if not each.report.get("history")],
        "sources": [source["name"] for source in sources],
        "documents": corpus.used if corpus else 0,
        "datasets": [each for holder in (*graphs, *filter(None, [corpus])) for each in holder.datasets],
        "has_umls": any(source.get("role") == "UMLS" for source in sources),
    }
    history = [*(earlier for each in inputs for earlier in each.report.get("history", ())), step]
    findings |= {"corpus": corpus.summary()} if corpus else {}
    report = {"history": history, **findings, "settings": asdict(settings), "knowfuse": __version__}
    return Vectors(keys, matrix, report, file_format=inputs[0].file_format if inputs else None)


def stored_report(vectors: Vectors) -> dict[str, Any]:
    from ..training.formats import VERSIONS

    about = {**vectors.summary(), "digest": vectors.digest()}
    own = {"format_version": VERSIONS[VECTORS_REPORT], "vectors": about}
    return {**own, "history": [], "scores": [], **vectors.report} | own


def carried_report(file: Path, vectors: Vectors) -> dict[str, Any]:
    """If the vectors have been changed since, its scores are no longer theirs."""
    if not file.is_file():
        return {}
    from ..hub.saved import read_report

    report = read_report(file, VECTORS_REPORT)
    is_current = report.get("vectors", {}).get("digest") == vectors.digest()
    return report if is_current else {"history": report.get("history", [])}

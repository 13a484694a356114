"""The templates that a fact memory was trained on, which its config keeps."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

from ...hub.saved import read_report
from ...knowledge.entities.templates import Templates
from ...knowledge.graphs import Graph
from ...modeling.entity_questions import HEAD_SLOT, TAIL_SLOT
from ...training.checkpoints import load_checkpoint
from ...training.loading import model_folder
from ...training.output import REPORT_FILE


def load_carrying(checkpoint: str | Path) -> tuple[Any, Any]:
    """The model and its tokenizer."""
    model, tokenizer = load_checkpoint(checkpoint)
    if model.config.knowfuse_format_version == 1 and not model.config.templates:
        # That format has them only in its report.
        report = model_folder(str(checkpoint), REPORT_FILE) / REPORT_FILE
        given = read_report(report)["settings"].get("templates") if report.exists() else None
        model.config.templates = templates_by_relation(tokenizer.tables.get("relations", []), given or ())
    return model, tokenizer


def templates_by_relation(relations: Sequence[str], given: Iterable[str]) -> dict[str, str]:
    """Each of `given` is `relation=template`."""
    graph = cast(Graph, SimpleNamespace(relations=relations, types=[]))
    with_given, usual = Templates(graph, given), Templates(graph, ())
    return {
        relation: template
        for at, relation in enumerate(relations)
        if (template := with_given.fill(HEAD_SLOT, at, TAIL_SLOT)[0]) != usual.fill(HEAD_SLOT, at, TAIL_SLOT)[0]
    }

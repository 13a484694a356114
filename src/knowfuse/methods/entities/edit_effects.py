"""How much of an edit a model's mechanisms will read, so that none passes for done and changes nothing."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch

from ...errors import InputError
from ...knowledge.entities import KnowledgeBase
from ...knowledge.graphs.graph import HEAD
from ...knowledge.records import label_of
from .config import DESCRIPTION, TYPES
from .matching import file_of
from .tensors import tables_read_by


def require_readers(config: Any, relations: list[str], given: KnowledgeBase) -> None:
    """`relations` are the model's. A fact memory would take any other for one of those, and answer wrongly."""
    new = [each for each in given.relations if label_of(each) not in map(label_of, relations)]
    if new and "fact_memory" in config.mechanisms:
        raise InputError(
            f"{file_of(given)}: the fact memory was trained on no relation {new[0]!r} (it has: "
            f"{'; '.join(relations[:20])}). For a new relation, infuse the whole graph again"
        )
    if "fact_memory" in config.mechanisms or _facts_per_entity(config):
        return
    if unread := [each for each in given.relations if label_of(each) not in map(label_of, config.tags)]:
        raise InputError(
            f"{file_of(given)}: none of the model's mechanisms ({', '.join(config.mechanisms)}) reads facts by "
            f"{unread[0]!r}, so these would change nothing; sentence_tree and fact_memory read any"
        )


def notices(model: Any, summary: dict[str, Any], new_facts: int) -> Iterator[str]:
    config, done = model.config, " ".join(summary["counts"])
    read = tables_read_by(config)
    if (most := _facts_per_entity(config)) and "fact_memory" not in config.mechanisms:
        store = model.bert.store
        first = store.padded("first_facts", store["facts"][:new_facts, HEAD].unique(), most)
        if unread := int(torch.isin(torch.arange(new_facts), first, invert=True).sum()):
            yield f"Not all new facts are read: {unread:,} come after the {most} per entity that this model takes."
    if "facts" in done and "entity_vectors" in read and not config.encodes_descriptions:
        yield "The entities' vectors came from a file, and still reflect the facts from which that was made."
    is_trained = hasattr(config, "knowfuse_task") or any(
        each.get("trained_backbone") for each in config.knowfuse_infusions
    )
    if is_trained or "side_adapters" in config.mechanisms:
        yield "Its backbone or side adapters were trained with the earlier knowledge, and may remember some of it."
    if summary["new_relations"] and "relation_vectors" in read:
        yield "The model was not trained to weigh the new relations, so it may pass their facts over."
    if summary["new_entities"] and "mention_memory" in config.mechanisms:
        yield "The memory of mentions has none of the new entities."
    if "types" in done and TYPES not in config.tags:
        yield "The types are stored, and none of this model's mechanisms reads them."
    is_encoded = "entity_vectors" in read and config.encodes_descriptions
    if "descriptions" in done and not (is_encoded or config.splice_descriptions or DESCRIPTION in config.tags):
        yield "The descriptions are stored, and none of this model's mechanisms reads them."


def _facts_per_entity(config: Any) -> int:
    """For the mechanisms that take an entity's first facts, by any relation."""
    return (
        config.max_facts
        if config.neighbours != "none"
        else config.spliced_facts * ("sentence_tree" in config.mechanisms)
    )

"""A checkpoint with other knowledge, and the same weights."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...errors import InputError
from ...hub.card import write_card
from ...knowledge.entities import KnowledgeBase
from ...modeling.entity_store import NONE
from ...training.checkpoints import load_checkpoint
from ...training.loading import read_config
from ...training.output import check_output_dir, whole_model
from ..trainer import DIGEST_LENGTH
from .carried import Carried
from .changes import Changes
from .config import DESCRIPTION, TYPES
from .encoding import TextVectors
from .names import tokenizer_tables
from .tensors import store_tensors, tables_read_by


def edit(
    checkpoint: str | Path,
    output_dir: str | Path,
    add: Any = None,
    change: Any = None,
    remove: Any = None,
    **options: Any,
) -> dict[str, Any]:
    """Write a checkpoint in which facts are removed, changed and added, in that order. Nothing trains.

    Returns the `counts` of what was done, the `new_entities` and `new_relations`, and `notices` for the user.

    Args:
        add, change, remove: Anything that `KnowledgeBase.load` takes, with its `options`.

    Example:
        >>> edit("out", "edited", change=[{"head": "aspirin", "relation": "treats", "tail": "fever"}])["counts"]
        {'facts replaced': 1, 'facts put in their place': 1}
    """
    sources = {
        kind: each for kind, each in {"remove": remove, "change": change, "add": add}.items() if each is not None
    }
    if not sources:
        raise InputError("give at least one of --add, --change and --remove")
    check_output_dir(output_dir)
    if not read_config(str(checkpoint)).get("table_shapes"):
        raise InputError(f"{checkpoint}: holds any knowledge in its weights; only --method entities can carry facts")
    given = {kind: _whole(each, options) for kind, each in sources.items()}
    model, tokenizer = load_checkpoint(checkpoint)
    changes, config = Changes(carried := Carried.from_tables(tokenizer.tables)), model.config
    entities, relations = len(carried.ids), len(carried.relations)
    for kind, knowledge in given.items():
        if len(knowledge):
            _require_reader(config, knowledge, str(checkpoint))
        getattr(changes, kind)(knowledge)
    counts = {what: count for what, count in changes.counts.items() if count}
    summary = {
        "counts": counts,
        "new_entities": carried.names[entities:],
        "new_relations": carried.relations[relations:],
    }

    is_kept = ~np.isin(np.arange(len(carried.ids)), list(changes.removed))
    if not is_kept[:entities].any():
        raise InputError("--remove: no entity would be left; start again from the backbone")
    encoded = _encoded(model, tokenizer, changes, is_kept)
    carried = carried.take(is_kept)
    tokenizer.tables = tokenizer_tables(carried, config.max_candidates)
    model.bert.carry(store_tensors(config, carried, tokenizer, encoded))
    _note_edit(config, given, counts)
    with whole_model(output_dir) as folder:
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    write_card(output_dir)
    skipped = {
        f"{kind}: {why}": count for kind, each in given.items() for why, count in each.summary()["skipped"].items()
    }
    return {**summary, "skipped": skipped, "notices": list(_notices(config, summary))}


def _whole(source: Any, options: dict[str, Any]) -> KnowledgeBase:
    return KnowledgeBase.load(source, **options) if options else KnowledgeBase.of(source)


def _require_reader(config: Any, given: KnowledgeBase, name: str) -> None:
    if not ({"first_facts", "key_facts"} & tables_read_by(config) or set(config.tags) - {TYPES, DESCRIPTION}):
        raise InputError(
            f"{name}: none of its mechanisms ({', '.join(config.mechanisms)}) reads facts, so those of "
            f"{given.sources[0]['name']} would change nothing; sentence_tree and fact_memory do"
        )


def _encoded(model: Any, tokenizer: Any, changes: Changes, is_kept: np.ndarray) -> dict[str, torch.Tensor]:
    """The vectors that the model has, and new ones for what is new or has a new description."""
    config, carried, kept = model.config, changes.carried, torch.as_tensor(is_kept)
    names = {"entity_vectors", "relation_vectors", "mention_vectors", "mention_entities"} & tables_read_by(config)
    tables, texts = {name: model.bert.store[name][:NONE] for name in names}, TextVectors(model, tokenizer, carried)
    if (vectors := tables.get("entity_vectors")) is not None:
        is_known = np.arange(len(is_kept)) < len(vectors)
        is_known[list(changes.redescribed if config.encodes_descriptions else ())] = False
        vectors = torch.cat([vectors.float(), torch.zeros(len(is_kept) - len(vectors), vectors.shape[1])])
        tables["entity_vectors"] = texts.filled_in(vectors, is_known, config.encodes_descriptions)[kept]
    if (vectors := tables.get("relation_vectors")) is not None and (new := carried.relations[len(vectors) :]):
        tables["relation_vectors"] = torch.cat([vectors, texts.of_relations(new)])
    if (owners := tables.get("mention_entities")) is not None:
        tables["mention_vectors"] = tables["mention_vectors"][kept[owners]]
        tables["mention_entities"] = (kept.cumsum(0) - 1)[owners[kept[owners]]]
    return tables


def _note_edit(config: Any, given: dict[str, KnowledgeBase], counts: dict[str, int]) -> None:
    """With another digest, a comparison of the earlier knowledge is not taken for this one's."""
    noted = next(each for each in config.knowfuse_infusions if set(each.get("mechanisms", ())) - {"side_adapters"})
    sources = [source for each in given.values() for source in each.sources]
    noted["edits"] = [*noted.get("edits", ()), counts]
    noted["sources"] = [*noted["sources"], *(source.get("credit", source["name"]) for source in sources)]
    noted["datasets"] = [*noted["datasets"], *(dataset for each in given.values() for dataset in each.datasets)]
    noted["has_umls"] |= any(source.get("role") == "UMLS" for source in sources)
    last, digests = config.knowfuse_infusions[-1], {kind: each.digest() for kind, each in given.items()}
    last["digest"] = hashlib.sha256(f"{last['digest']} {digests}".encode()).hexdigest()[:DIGEST_LENGTH]


def _notices(config: Any, summary: dict[str, Any]) -> Iterator[str]:
    read, done = tables_read_by(config), " ".join(summary["counts"])
    if "facts" in done and "entity_vectors" in read and not config.encodes_descriptions:
        yield "The entities' vectors came from a file, and still reflect the facts from which that was made."
    if "side_adapters" in config.mechanisms or any(each.get("trained_backbone") for each in config.knowfuse_infusions):
        yield "Its backbone or side adapters were trained on the earlier knowledge, and may remember some of it."
    if summary["new_relations"] and "relation_vectors" in read:
        yield "The model was not trained on the new relations, and knows them only by their wording."
    if "types" in done and TYPES not in config.tags:
        yield "The types are stored, and none of this model's mechanisms reads them."
    reads_descriptions = config.splice_descriptions or DESCRIPTION in config.tags
    if "descriptions" in done and not (
        reads_descriptions or ("entity_vectors" in read and config.encodes_descriptions)
    ):
        yield "The descriptions are stored, and none of this model's mechanisms reads them."

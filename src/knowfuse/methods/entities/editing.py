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
from ...training.loading import read_config
from ...training.output import new_folder, whole_model
from ...training.sentence_modules import SentenceModules
from ..trainer import DIGEST_LENGTH
from .carried import Carried
from .changes import Changes
from .edit_effects import notices, require_readers
from .encoding import TextVectors
from .names import tokenizer_tables
from .tensors import store_tensors, tables_read_by
from .wordings import load_carrying


def edit(
    checkpoint: str | Path,
    output_dir: str | Path,
    add: Any = None,
    change: Any = None,
    remove: Any = None,
    **options: Any,
) -> dict[str, Any]:
    """Write a checkpoint in which facts are removed, changed and added, in that order. Nothing trains.

    Returns the `counts` of what was done, the `new_entities` and `new_relations`, `skipped` rows, and `notices`.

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
    with new_folder(output_dir):
        return _edit(checkpoint, output_dir, sources, options)


def _edit(
    checkpoint: str | Path, output_dir: str | Path, sources: dict[str, Any], options: dict[str, Any]
) -> dict[str, Any]:
    if not read_config(str(checkpoint)).get("table_shapes"):
        raise InputError(f"{checkpoint}: holds any knowledge in its weights; only --method entities can carry facts")
    given = {kind: _whole(each, options) for kind, each in sources.items()}
    model, tokenizer = load_carrying(checkpoint)
    changes, config = Changes(carried := Carried.from_tables(tokenizer.tables)), model.config
    before = Carried.from_tables(tokenizer.tables)
    for kind, knowledge in given.items():
        require_readers(config, before.relations, knowledge)
        getattr(changes, kind)(knowledge)
    if not (counts := {what: count for what, count in changes.counts.items() if count}):
        raise InputError(f"{checkpoint}: holds all of that already, so there is nothing to write")
    summary = {
        "counts": counts,
        "new_entities": carried.names[len(before.ids) :],
        "new_relations": carried.relations[len(before.relations) :],
        "skipped": {f"{kind}: {why}": count for kind, each in given.items() for why, count in _skipped(each)},
    }
    is_kept = ~np.isin(np.arange(len(carried.ids)), list(changes.removed))
    if not is_kept.any():
        raise InputError("--remove: no entity would be left")
    encoded = _encoded(model, TextVectors(model, tokenizer, before), changes, torch.as_tensor(is_kept))
    carried = carried.take(is_kept)
    tokenizer.tables = tokenizer_tables(carried, config.max_candidates, tokenizer.tables)
    model.bert.carry(store_tensors(config, carried, tokenizer, encoded))
    _note_edit(config, given, counts)
    with whole_model(output_dir) as folder:
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        SentenceModules.of(checkpoint).write(folder)
    write_card(output_dir)
    return {**summary, "notices": list(notices(model, summary, changes.new_facts))}


def _whole(source: Any, options: dict[str, Any]) -> KnowledgeBase:
    return KnowledgeBase.load(source, **options) if options else KnowledgeBase.of(source)


def _skipped(given: KnowledgeBase) -> Iterator[tuple[str, int]]:
    yield from given.summary()["skipped"].items()
    yield from ((f"in a {split} file", len(triples)) for split, triples in given.set_aside.items())


def _encoded(model: Any, texts: TextVectors, changes: Changes, kept: torch.Tensor) -> dict[str, torch.Tensor]:
    """The vectors that the model has, and new ones for what is new or has another text. `texts` has the earlier."""
    config, carried = model.config, changes.carried
    names = {"entity_vectors", "relation_vectors", "mention_vectors", "mention_entities"} & tables_read_by(config)
    tables = {name: model.bert.store[name][:NONE] for name in names}
    if (old := tables.get("entity_vectors")) is not None:
        vectors = torch.cat([old.float(), torch.zeros(len(kept) - len(old), old.shape[1])])
        if stale := sorted({*range(len(old), len(kept)), *(changes.reworded if config.encodes_descriptions else ())}):
            wanted = list(map(carried.described_name, stale))
            vectors[stale] = texts.placed(wanted, np.arange(len(old)), vectors, config.encodes_descriptions)
        tables["entity_vectors"] = vectors[kept]
    if (old := tables.get("relation_vectors")) is not None and (new := carried.relations[len(old) :]):
        tables["relation_vectors"] = torch.cat([old, texts.of_texts(new)])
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
    licences = (f"{source['name']}: {source['license']}" for source in sources if "license" in source)
    noted["license"] = "; ".join(filter(None, [noted["license"], *licences]))
    noted["has_umls"] |= any(source.get("role") == "UMLS" for source in sources)
    last, digests = config.knowfuse_infusions[-1], {kind: each.digest() for kind, each in given.items()}
    last["digest"] = hashlib.sha256(f"{last['digest']} {digests}".encode()).hexdigest()[:DIGEST_LENGTH]

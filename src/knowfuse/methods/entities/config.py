from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any

from ...errors import InputError
from ...modeling.modeling_entities import MECHANISMS
from ...settings import setting
from ...training.arguments import adapter_rate
from ..objectives import ObjectivesConfig
from ..objectives.selection import CONTROL, known_name

MOST_DEFAULT_STEPS = 400
NEIGHBOURS = ("none", "graph", "text")
TYPES, DESCRIPTION = "types", "description"


@dataclass
class EntitiesConfig(ObjectivesConfig):
    """`ObjectivesConfig`'s settings, and the mechanisms'. They train to use the knowledge, not to hold it."""

    mechanisms: str | None = setting(
        None, f"With commas, any of: {', '.join(MECHANISMS)}. Default: fact_memory, or with no triples sentence_tree."
    )
    objectives: str | None = setting(None, "As for --method objectives. Default: triple_mask, or with no triples mlm.")
    learning_rate: float | None = setting(
        None, "For the mechanisms. Default: by the backbone's size; 1e-3 for BERT-base."
    )
    backbone_learning_rate: float = setting(0.0, "At 0 it stays frozen, and so learns no fact that an edit would miss.")
    num_train_epochs: float | None = setting(None, f"Default: as for objectives, up to {MOST_DEFAULT_STEPS} steps.")
    probe_fraction: float = setting(0.05, "Share that is trained on only after the probe. It is always carried.")

    tags: list[str] | None = setting(None, "For tags and pooled: types, description, or relations. Default: types.")
    spliced_facts: int = setting(4, "For sentence_tree: facts per mention.")
    splice_descriptions: bool | None = setting(None, "For sentence_tree. Default: if the knowledge has no triples.")
    max_spliced_tokens: int = setting(128, "For sentence_tree: tokens per row, on top of the text's.")
    neighbours: str = setting("none", "For fusion: none, or add an entity's by attention from the graph or the text.")
    knowledge_layer: int | None = setting(None, "The linker and memories follow this layer. Default: at two thirds.")
    retrieved: int = setting(8, "For entity_memory and mention_memory: entries read per mention.")
    mentions_per_entity: int = setting(4, "For mention_memory: an entity's mentions in the corpus that are kept.")
    adapter: str | None = setting(None, "For side_adapters: the new adapter's name. Default: 'source 1', and so on.")
    reduction_factor: int = setting(4, "A side adapter is this many times narrower than the backbone.")
    max_facts: int = setting(32, "Facts per entity for all but fact_memory, which reads them all.")
    max_candidates: int = setting(8, "Entities per name.")
    plain_mlm: bool = setting(False, "As a control, train the whole backbone by `mlm`, with no mechanism.")

    def __post_init__(self) -> None:
        given = self.mechanisms if isinstance(self.mechanisms, str | None) else ",".join(self.mechanisms)
        self.chosen = [] if given is None else _mechanisms_in(given)
        # A comparison's setups then share their control.
        self.mechanisms = None if self.plain_mlm or given is None else ",".join(self.chosen)
        self.tags = [self.tags] if isinstance(self.tags, str) else self.tags
        self.require(self.neighbours in NEIGHBOURS, "neighbours", f"one of {', '.join(NEIGHBOURS)}")
        self.require(self.backbone_learning_rate >= 0, "backbone_learning_rate", "at least 0")
        self.require(self.spliced_facts >= 0, "spliced_facts", "at least 0")
        self.require(self.spliced_facts <= self.max_facts, "spliced_facts", "at most --max_facts")
        self.require_positive("max_spliced_tokens", "knowledge_layer", "retrieved", "mentions_per_entity")
        self.require_positive("max_facts", "max_candidates")
        super().__post_init__()

    def fit_to(self, has_triples: bool) -> None:
        """Settle the mechanisms and the objectives, whose defaults follow from the knowledge."""
        self.chosen = self.chosen or ["fact_memory" if has_triples else "sentence_tree"]
        self.mechanisms = ",".join(self.chosen)
        self.selected = self.selected or {"triple_mask" if has_triples else CONTROL: 1.0}
        for name, readers in _READERS.items():
            is_read = getattr(self, name) == getattr(EntitiesConfig, name) or bool({*readers} & {*self.chosen})
            self.require(is_read, name, f"left out without {' or '.join(readers)} in --mechanisms")

    def chosen_objectives(self) -> dict[str, float]:
        return super().chosen_objectives() if self.objectives else {}

    def fit_defaults(self, backbone: Any, num_examples: int) -> None:
        if not self.plain_mlm:
            self.learning_rate = self.learning_rate or adapter_rate(backbone)
        is_open = self.num_train_epochs is None and self.max_steps <= 0
        if is_open and math.ceil(num_examples / self.examples_per_step) > MOST_DEFAULT_STEPS:
            self.max_steps: int = MOST_DEFAULT_STEPS
        super().fit_defaults(backbone, num_examples)


# Settings that say what knowledge to use, and would be passed over without one of these mechanisms.
_READERS = {
    "tags": ("tags", "pooled"),
    "splice_descriptions": ("sentence_tree",),
    "neighbours": ("fusion",),
    "adapter": ("side_adapters",),
}


def _mechanisms_in(given: str) -> list[str]:
    names = {known_name(name, MECHANISMS, "mechanisms") for name in re.findall(r"[^,，\s]+", given)}
    if not names:
        raise InputError(f"--mechanisms must be any of {', '.join(MECHANISMS)}")
    return [name for name in MECHANISMS if name in names]

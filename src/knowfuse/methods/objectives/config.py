from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...knowledge.entities.linking import MIN_MATCH_RATE
from ...settings import setting
from ...training.arguments import adapter_rate
from ..config import InfusionConfig
from .objective import code_digest
from .selection import CONTROL, select

SHORTEST_PASSAGE = 8


@dataclass
class ObjectivesConfig(InfusionConfig):
    """`TrainingArguments`, `InfusionConfig`'s settings, and the method's own.

    A batch has that many examples of each objective, and an epoch ends when the one with the most has had all of its.
    """

    per_device_train_batch_size: int = setting(32, "Examples of each objective, per step and device.")
    per_device_eval_batch_size: int = setting(32, "Questions per batch in the probe.")
    probe_fraction: float = setting(0.05, "Share of the triples, aliases and passages held out until the probe.")
    max_probe_samples: int = setting(500, "Questions in each objective's probe, at most.")
    max_train_samples: int | None = setting(None, "Train on at most this many triples, and as many passages.")

    objectives: str | None = setting(None, "Names with commas, and weights after colons: triple_mask,mlm:0.5.")
    objectives_file: str | None = setting(None, "A Python file that defines objectives of your own. It is run.")
    adapter: str | None = setting(None, "Leave a BERT frozen, and train a new adapter of this name.")
    reduction_factor: int = setting(8, "The adapter is this many times narrower than the backbone.")
    max_tokens: int | None = setting(
        None, "Take as many steps as read about this many tokens, unless --max_steps is given."
    )
    plain_mlm: bool = setting(False, "As a control, train `mlm` for as long as --objectives would.")
    max_seq_length: int = setting(128, "Tokens per passage of the corpus.")
    max_entity_length: int = setting(32, "Tokens of an entity's or a relation's name, with any description.")
    mlm_probability: float = setting(0.15, "Share of a passage's tokens that are masked.")
    whole_words: bool = setting(True, "Mask whole words, and not single tokens.")
    num_negatives: int = setting(2, "Wrong triples, entities or definitions beside each right one.")
    use_descriptions: bool = setting(False, "In triple_mask and triple_plausibility, let descriptions follow names.")
    templates: list[str] | None = setting(None, "For verbalized, each as: 'is a={head} is a kind of {tail}.'")
    min_match_rate: float = setting(MIN_MATCH_RATE, "Refuse a corpus with mentions in a lower share of its sentences.")

    def __post_init__(self) -> None:
        if isinstance(self.objectives, Mapping):
            self.objectives = ",".join(f"{name}:{weight}" for name, weight in self.objectives.items())
        elif isinstance(self.objectives, list | tuple):
            self.objectives = ",".join(self.objectives)
        self.selected = self.chosen_objectives()
        self.require(self.adapter is None or bool(self.adapter.strip()), "adapter", "a name")
        self.require(self.max_seq_length >= SHORTEST_PASSAGE, "max_seq_length", f"at least {SHORTEST_PASSAGE}")
        self.require(0 < self.mlm_probability < 1, "mlm_probability", "above 0 and below 1")
        self.require(0 <= self.min_match_rate <= 1, "min_match_rate", "from 0 to 1")
        self.require(0 <= self.seed < 2**31, "seed", "from 0 to 2147483647")
        self.require_positive("reduction_factor", "max_tokens", "max_entity_length", "num_negatives")
        self.require(not (self.max_tokens and self.num_train_epochs), "max_tokens", "left out with a number of epochs")
        if self.plain_mlm and (self.max_tokens or self.max_steps > 0):
            # Nothing is left for the others to settle, so a comparison's setups share this run.
            self.objectives, self.selected = CONTROL, {CONTROL: 1.0}
        super().__post_init__()

    def chosen_objectives(self) -> dict[str, float]:
        return select(self.objectives or "", self.objectives_file)

    def bearing_on_weights(self) -> dict[str, Any]:
        return {**super().bearing_on_weights(), "code of the objectives": code_digest(self.selected)}

    def fit_defaults(self, backbone: Any, num_examples: int) -> None:
        if self.adapter:
            self.learning_rate = self.learning_rate or adapter_rate(backbone)
        super().fit_defaults(backbone, num_examples)

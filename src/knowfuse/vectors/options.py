"""Each family's settings, which are also its flags. Nothing here imports torch."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

from ..errors import InputError
from ..settings import Checked, setting

REFINEMENTS = ("retrofitting", "skip_gram", "counter_fitting", "attract_repel", "explicit_retrofitting")
BASES = ("skip_gram", "cbow", "glove")
OBJECTIVES = (
    "related_words",
    "related_predictions",
    "translations",
    "categories",
    "contrast",
    "ordinal",
    "related_contexts",
)
GRAPH_MODELS = ("transe", "transd", "transr", "rgcn")
ALIGNMENTS = ("names", "descriptions", "contexts", "anchors", "relation_mentions")
ENCODERS = ("cnn", "attention_lstm", "gated", "relation_sentences")
_Options = TypeVar("_Options", bound="RunOptions")


@dataclass
class RunOptions(Checked):
    family: ClassVar[str]
    methods: ClassVar[Collection[str]]

    method: str = setting("", "")
    epochs: int | None = setting(None, "Passes over the training data. Default: the method's own.")
    batch_size: int | None = setting(None, "Examples in a step. Default: the method's own.")
    learning_rate: float | None = setting(None, "Default: the method's own.")
    probe_fraction: float = setting(0.05, "Share of the knowledge that a trial run lacks, to measure on. 0 skips it.")
    max_probe_samples: int = setting(1200, "Hold out at most this many of each kind.")
    seed: int = setting(42, "Decides what is held out, and all else that is random.")

    def __post_init__(self) -> None:
        self.check_method()
        self.require_positive("epochs", "batch_size", "learning_rate", "max_probe_samples")
        self.require(0 <= self.probe_fraction <= 0.5, "probe_fraction", "from 0 to 0.5")
        self.require(0 <= self.seed < 2**32, "seed", "from 0 to 4294967295")

    def check_method(self) -> None:
        self.method = self.method.lower().replace("-", "_").replace("r_gcn", "rgcn")
        self.require(self.method in self.methods, "method", f"one of {', '.join(self.methods)}")

    @property
    def title(self) -> str:
        return self.method

    def with_defaults(self: _Options, defaults: Mapping[str, Any]) -> _Options:
        return replace(self, **{name: value for name, value in defaults.items() if getattr(self, name) is None})


def _method(default: str, choices: Collection[str]) -> Any:
    return setting(default, f"One of {', '.join(choices)}. Default: {default}.")


_UNSEEN = "Leave out every constraint that names a word of the test sets, so that all of their words are unseen."


@dataclass
class RefineOptions(RunOptions):
    """How the vectors are refined."""

    family, methods = "refine", REFINEMENTS

    method: str = _method("attract_repel", REFINEMENTS)
    preservation: float | None = setting(None, "The weight of keeping the vectors as they were. Default: the method's.")
    unseen_words: bool = setting(False, _UNSEEN)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(0 <= (self.preservation or 0) < math.inf, "preservation", "at least 0")
        if self.method == "retrofitting":
            self.refuse("epochs", "batch_size", "learning_rate", because="retrofitting is solved exactly")
            self.require(self.preservation is None or self.preservation >= 0.01, "preservation", "at least 0.01")


@dataclass
class TrainOptions(RunOptions):
    """How vectors are trained on a corpus."""

    family, methods = "train", BASES

    method: str = _method("skip_gram", BASES)
    objectives: str | None = setting(None, f"Any of {', '.join(OBJECTIVES)}, as in a,b:0.5. Default: related_words.")
    relation_weights: str | None = setting(None, "For related_predictions, as in 'synonym:1,is a:0.5'. Default: all 1.")
    size: int = setting(100, "The number of dimensions.")
    window: int = setting(5, "The words on each side that are a word's context.")
    min_count: int = setting(5, "Rarer words get no vector.")
    workers: int = setting(1, "gensim's threads. With more than one, two runs give different vectors.")
    control: bool = setting(True, "Also train without the objectives, to score against. It takes as long again.")
    unseen_words: bool = setting(False, _UNSEEN)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_positive("size", "window", "min_count", "workers")
        if "related_predictions" not in weights_in(self.objectives, "objectives", OBJECTIVES):
            self.refuse("relation_weights", because="only related_predictions has them")
        if self.method == "glove":
            self.require(self.workers == 1, "workers", "left out: GloVe runs on torch's threads")
        else:
            self.refuse("batch_size", because="gensim's models take one word at a time")

    @property
    def title(self) -> str:
        return " + ".join([self.method, *weights_in(self.objectives, "objectives", OBJECTIVES)])


@dataclass
class EmbedOptions(RunOptions):
    """How a graph is embedded."""

    family, methods = "embed", GRAPH_MODELS

    method: str = _method("transe", GRAPH_MODELS)
    size: int = setting(50, "The number of dimensions.")
    hold_out_entities: bool = setting(False, "Leave out those that `encode` holds out, to test it on truly new ones.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_positive("size")


@dataclass
class AlignOptions(RunOptions):
    """How entities are brought into the words' space."""

    family = "align"

    method: str = setting("names", f"Any of {', '.join(ALIGNMENTS)}, as in a,b:0.5. Default: names.")

    def check_method(self) -> None:
        self.require(bool(weights_in(self.method, "method", ALIGNMENTS)), "method", "given")


@dataclass
class EncodeOptions(RunOptions):
    """How text is encoded into the graph's space."""

    family, methods = "encode", ENCODERS

    method: str = _method("cnn", ENCODERS)
    hidden_size: int = setting(100, "The encoder's width.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require(self.hidden_size >= 2, "hidden_size", "at least 2")


def weights_in(text: str | None, flag: str, known: Collection[str]) -> dict[str, float]:
    """From "a,b:0.5"."""
    weights = {}
    for part in filter(None, map(str.strip, (text or "").split(","))):
        name, _, weight = (part, "", "1") if part in known or ":" not in part else part.rpartition(":")
        if (name := name.strip()) not in known or name in weights:
            why = "is given twice" if name in weights else f"is not one of {', '.join(known)}"
            raise InputError(f"--{flag}: {name!r} {why}")
        try:
            weights[name] = float(weight)
        except ValueError:
            weights[name] = math.nan
        if not 0 < weights[name] < math.inf:
            raise InputError(f"--{flag}: the weight in {part!r} must be a number above 0")
    return weights

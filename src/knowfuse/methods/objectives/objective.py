"""What an objective is. Shapes: B examples, C classes or candidates."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ..untouched import EMBEDDER, Untouched
from .encoder import Encoder
from .nearest import best_of, vote_hits
from .needs import CORPUS, NEEDS
from .spelling import Row

if TYPE_CHECKING:
    from .material import Material, Split

OBJECTIVES: dict[str, type[Objective]] = {}
ROWS_AT_ONCE = 32
# For each predictor, by its name, its hit on each question.
Hits = Mapping[str, Sequence[float] | np.ndarray]


@dataclass
class Example:
    """`right` are the classes or candidates that count as right. `given` is whatever else the loss has to know."""

    rows: list[Row]
    right: Sequence[int] = ()
    given: Any = None

    def __post_init__(self) -> None:
        self.right = list(self.right) if isinstance(self.right, Iterable) else [self.right]


class Objective(nn.Module):
    """A subclass with a `name` can be named in `--objectives`. Its layers train, and are not saved.

    One that classifies implements `items`, `example` and `scores`. Its loss is then `-log sum(p(right))`, and its
    probe is the accuracy on held-out items, beside that of the most common class and of the nearest trained examples
    by the untouched backbone. Any other also has its own `losses`, `hits` and `baseline`. An example's loss must not
    depend on the rest of its batch.

    Attributes:
        needs: Any of "corpus", "triples", "triples or aliases", "types", "two or more types" and "descriptions".
        metric: What the mean of `hits` is called.
    """

    name: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ()
    metric: ClassVar[str] = "accuracy"

    def __init_subclass__(cls, listed: bool = True) -> None:
        if not (listed and (name := vars(cls).get("name"))):
            return
        if not (name.isidentifier() and name.islower()) or (name in OBJECTIVES and _is_built_in(OBJECTIVES[name])):
            raise ValueError(f"{cls.__name__}.name must be one word in lower case, and no built-in objective's")
        if not set(cls.needs) <= set(NEEDS):
            raise ValueError(f"{cls.__name__}.needs must be a tuple of any of: {', '.join(NEEDS)}")
        OBJECTIVES[name] = cls

    def __init__(self, material: Material) -> None:
        super().__init__()
        self.material = material

    def items(self, split: Split) -> Any:
        """The sequence that examples are made from, such as `split.triples` or `split.passages.where(...)`."""
        raise NotImplementedError

    def items_learned_last(self) -> Any:
        """Those that are trained on after the probe. `material.facts` then has the held-out triples too."""
        return self.items(self.material.learned_last)

    def example(self, item: Any, random: Random) -> Example | None:
        """Made anew in each epoch, with no other randomness. For None, another item is drawn."""
        raise NotImplementedError

    def question(self, item: Any, random: Random) -> Example | None:
        """An example for the probe."""
        return self.example(item, random)

    def scores(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        """`(B, C)` logits."""
        raise NotImplementedError

    def losses(self, encoder: Encoder, examples: Sequence[Example]) -> torch.Tensor:
        """`(B,)`."""
        return choice_losses(self.scores(encoder, examples), examples)

    def hits(self, encoder: Encoder, questions: Sequence[Example]) -> torch.Tensor:
        """`(B,)`, from 0 to 1."""
        return choice_hits(self.scores(encoder, questions), questions)

    def baseline(self, questions: Sequence[Example], trained: Sequence[Example]) -> Hits | float:
        """The hits of predictors with no model, or just the best mean. `trained` are questions about trained items."""
        classes: dict[Hashable, Counter[int]] = defaultdict(Counter)
        for example in trained:
            classes[self.cue(example)].update(example.right)
        common = {cue: counts.most_common(1)[0][0] for cue, counts in classes.items()}
        return {"most_common_class": [common.get(self.cue(question)) in question.right for question in questions]}

    def cue(self, question: Example) -> Hashable:
        """What the baseline may know: it answers with the most common class among questions with this cue."""
        return None

    def backbone_hits(
        self, backbone: Untouched, encoder: Encoder, questions: Sequence[Example], trained: Sequence[Example]
    ) -> Hits:
        """The hits of ordinary uses of the untouched backbone. `encoder` has not yet trained."""
        if (type(self).hits, type(self).baseline) != (Objective.hits, Objective.baseline):
            # Its questions need not have classes.
            return {}
        classes = [[each.right for each in examples] for examples in (questions, trained)]
        ways = self.similarities(backbone, encoder, questions, trained)
        return {EMBEDDER: best_of(vote_hits(each, *classes) for each in ways)}

    def similarities(
        self, backbone: Untouched, encoder: Encoder, questions: Sequence[Example], trained: Sequence[Example]
    ) -> Iterable[np.ndarray]:
        """`(questions, trained)` for each way to compare: by their whole text, and by the states of their spans."""
        examples = [*questions, *trained]
        ways = [backbone.embed_tokens([[at for row in each.rows for at in row.ids] for each in examples])]
        if len({sum(len(row.spans) for row in each.rows) for each in examples}) == 1 and examples[0].rows[0].spans:
            rows = rows_of(examples)
            states = [encoder.pool(rows[at : at + ROWS_AT_ONCE]) for at in range(0, len(rows), ROWS_AT_ONCE)]
            ways.append(functional.normalize(torch.cat(states)).view(len(examples), -1).cpu().numpy())
        return [vectors[: len(questions)] @ vectors[len(questions) :].T for vectors in ways]

    def own_use(self, backbone: Untouched) -> str | None:
        """What to call `hits` before training. None if they pass through a layer of ours, and so mean nothing."""
        return None if list(self.parameters()) else "untouched_backbone"

    def is_looked_up(self, has_held_out: bool) -> bool:
        """Whether a lookup answers all its questions, in knowledge that has the held-out part or lacks it."""
        return has_held_out and CORPUS not in self.needs


def rows_of(examples: Iterable[Example]) -> list[Row]:
    return [row for example in examples for row in example.rows]


def right_mask(scores: torch.Tensor, examples: Sequence[Example]) -> torch.Tensor:
    """`(B, C)`."""
    mask = torch.zeros(scores.shape, dtype=torch.bool)
    for row, example in zip(mask, examples, strict=True):
        row[example.right] = True
    return mask.to(scores.device)


def choice_losses(scores: torch.Tensor, examples: Sequence[Example]) -> torch.Tensor:
    return -scores.float().log_softmax(-1).masked_fill(~right_mask(scores, examples), -torch.inf).logsumexp(-1)


def choice_hits(scores: torch.Tensor, examples: Sequence[Example]) -> torch.Tensor:
    """Ties count as a fair draw would."""
    is_best = scores == scores.amax(-1, keepdim=True)
    return (is_best & right_mask(scores, examples)).sum(-1) / is_best.sum(-1).clamp(min=1)


def code_digest(names: Iterable[str]) -> str:
    """Of the user's own objectives, so that a run does not resume, and is not reused, once one has been edited."""
    classes = [each for name in names for each in OBJECTIVES[name].__mro__ if issubclass(each, Objective)]
    members = [member for each in classes if not _is_built_in(each) for member in vars(each).values()]
    essences = [_essence(getattr(each, "__func__", each)) for each in members]
    return hashlib.sha256(repr(essences).encode()).hexdigest()[:16]


def _essence(value: Any) -> Any:
    """Without addresses and line numbers."""
    if isinstance(value, FunctionType):
        used = [*(value.__defaults__ or ()), *map(value.__globals__.get, value.__code__.co_names)]
        return _essence(value.__code__), [_essence(getattr(each, "__code__", each)) for each in used]
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, list(map(_essence, value.co_consts))
    return value if isinstance(value, str | int | float) else None


def _is_built_in(objective: type) -> bool:
    return objective.__module__.startswith(f"{__package__}.")

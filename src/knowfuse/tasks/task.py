"""What a kind of task provides. It needs no torch: an `Encoder` tokenizes for it, and a `Runner` runs the model."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ..errors import InputError
from ..knowledge.headed import squeezed
from .columns import QUESTION, Columns
from .items import Item, Split
from .options import TaskOptions
from .records import Records, Rows, is_nested, text_of

if TYPE_CHECKING:
    from .inputs import Encoder, Example

FEW_GROUPS = 10

# Has the key "prediction", and may have others, such as "scores".
Prediction = dict[str, Any]
Run = Callable[[Sequence[Sequence["Example"]]], list[list[np.ndarray]]]


@dataclass
class Task:
    """Its fields are stored in the tuned model's config. `columns` are those of the training file, by role."""

    kind: ClassVar[str]
    auto_class: ClassVar[str]
    label_headers: ClassVar[tuple[str, ...]] = ()
    # Headers that a label may have, but that other columns often have too.
    vague_headers: ClassVar[tuple[str, ...]] = ()
    # Whether a label is one of a few, so that splits keep their shares and the most common one is a baseline.
    has_classes: ClassVar[bool] = False
    # Whether the labels are values that the rows share, so that the others tell if "None" or -1 is one of them.
    shares_labels: ClassVar[bool] = False
    reads_windows: ClassVar[bool] = False
    # What `out_of_reach` counts.
    parts: ClassVar[str] = ""
    questions_per_step: ClassVar[int] = 8

    labels: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)

    # Reading

    @classmethod
    def fits(cls, records: Records, columns: Columns) -> bool:
        """Whether this is the kind that a file poses, given that no kind before it in `TASKS` is."""
        return squeezed(columns.label or "") in (*cls.label_headers, *cls.vague_headers)

    @classmethod
    def offers(cls, label: str, row: Mapping[str, Any], columns: Columns) -> bool:
        """Whether the row itself has this answer to give, so that "None" or -1 is meant as one."""
        return False

    @classmethod
    def tidied(cls, records: Records, columns: Columns) -> Rows:
        """The rows, once what only the whole column of labels tells is settled."""
        return records.rows

    @classmethod
    def read(cls, place: str, row: Mapping[str, Any], columns: Columns) -> Item:
        """Raises `InputError` for a row that shows the file is misread."""
        return Item(
            place, *cls.read_texts(place, row, columns), label=cls.read_label(place, row.get(columns.label or ""))
        )

    @classmethod
    def read_texts(cls, place: str, row: Mapping[str, Any], columns: Columns) -> tuple[str, str]:
        text, pair = row.get(columns.text), row.get(columns.pair or "")
        # PubMedQA on the Hub keeps the annotators' answers beside the passages.
        pair = pair["contexts"] if isinstance(pair, Mapping) and "contexts" in pair else pair
        if is_nested(text) or isinstance(pair, Mapping):
            column = columns.text if is_nested(text) else columns.pair
            raise InputError(f"{place}: {column} holds several values; expected a row per example")
        return text_of(text), text_of(pair)

    @classmethod
    def read_label(cls, place: str, cell: Any) -> Any:
        raise NotImplementedError

    @classmethod
    def of(cls, train: Split, options: TaskOptions) -> Task:
        """The task that these training rows pose."""
        raise NotImplementedError

    def why_skip(self, item: Item) -> str | None:
        """The reason why a labelled row cannot be trained on."""
        return None

    def check_labelled(self, item: Item) -> None:
        """Raises `InputError` for a row, of any split, that belongs to another task."""

    def are_placeholders(self, labels: Sequence[Any]) -> bool:
        """Whether these, a whole test set's labels, only stand in for ones that are kept secret."""
        return all(label == () for label in labels)

    def out_of_reach(self, item: Item) -> int:
        """How many parts of the label training has not met. They are scored, as missed."""
        return 0

    def group(self, item: Item) -> str:
        """Rows of one group are not independent, so they are split off and resampled together."""
        return item.content[0]

    def groups(self, items: Sequence[Item]) -> list[Any]:
        """Each item's group. A text that most rows share, such as one question for all, makes none."""
        groups = list(map(self.group, items))
        return groups if len(set(groups)) >= FEW_GROUPS else [item.content for item in items]

    # The model

    @property
    def is_question(self) -> bool:
        """Such a task cuts only the context, and trains by the recipe of Park et al. (2023)."""
        return False

    @property
    def asks_about_context(self) -> bool:
        return squeezed(self.columns["text"]) in QUESTION and "pair" in self.columns

    @property
    def logit_names(self) -> list[str] | None:
        return None

    def start_head(self, layer: Any) -> None:
        """Set the first weights of the new head's last linear layer, where random ones are far off."""

    def examples(self, item: Item, encoder: Encoder) -> list[Example]:
        """What the model trains on. Without a label they have no targets."""
        raise NotImplementedError

    def check(self, item: Item, encoder: Encoder) -> None:
        """Raises `InputError` for a new item that the tuned model cannot take."""
        if item.options:
            raise InputError(f"{item.place}: this model takes no options")
        if item.pair and "pair" not in self.columns:
            raise InputError(f"{item.place}: this model was trained on single texts, and takes no second one")
        if self.is_question:
            encoder.question(item)
        elif "pair" in self.columns and not item.pair:
            raise InputError(f"{item.place}: this model needs a second text, as --pair or --context")

    def predict(self, items: Sequence[Item], encoder: Encoder, run: Run) -> list[Prediction]:
        """A text that is too long for one input is read in parts, whose logits are averaged."""
        parts = [encoder.parts(item, self.is_question) for item in items]
        logits = run([[example for part in each for example in self.examples(part, encoder)] for each in parts])
        return [self.decode(item, np.mean(each, axis=0)) for item, each in zip(items, logits, strict=True)]

    def decode(self, item: Item, logits: np.ndarray) -> Prediction:
        raise NotImplementedError

    # Scoring

    @property
    def metric(self) -> str:
        """Its name in `knowfuse.metrics`."""
        return "sets"

    @property
    def score_names(self) -> tuple[str, ...]:
        """The first chooses the weights, by default."""
        return ("f1", "precision", "recall")

    def title_of(self, score: str) -> str:
        title = {"exact_match": "exact match", "f1": "F1", "spearman": "Spearman"}.get(score, score)
        return f"macro {title}" if self.has_classes and score != "accuracy" else title

    def reference(self, item: Item) -> Any:
        """The label as it is written beside the prediction."""
        return item.label

    def scored(self, value: Any) -> Any:
        """A prediction or a reference as the metric takes it."""
        return value

    def scores(self, predicted: Sequence[Any], items: Sequence[Item]) -> dict[str, float]:
        from .. import metrics  # It imports torch.

        references = [self.scored(self.reference(item)) for item in items]
        scores = metrics.load(self.metric).compute(predictions=list(map(self.scored, predicted)), references=references)
        return {name: scores[name] for name in self.score_names}

    def stored(self) -> dict[str, Any]:
        return {"kind": self.kind, "is_question": self.is_question, **asdict(self)}


def probabilities(names: Sequence[str], logits: np.ndarray) -> dict[str, float]:
    """From the most likely down."""
    weights = np.exp(logits - logits.max())
    return {names[at]: float(weights[at] / weights.sum()) for at in np.argsort(-logits, kind="stable")}

"""The standard terms that a free text stands for (CHIP-CDN).

Shared characters find a text's candidates among the terms. The model reads `text [SEP] term`, and says which are right.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import InputError
from ...knowledge.hub_data import local_file
from ...knowledge.table import texts_of
from ..columns import Columns
from ..items import Item, Split
from ..options import TaskOptions
from ..readers.terms import read_terms
from ..records import Records, text_of, unpacked
from ..task import Prediction, Run, Task

if TYPE_CHECKING:
    from ..inputs import Encoder, Example

SEPARATOR = "##"
RUNNERS_UP = 5


@dataclass
class Normalization(Task):
    """`labels` are all standard terms."""

    kind = "normalization"
    auto_class = "AutoModelForSequenceClassification"
    label_headers = ("normalizedresult", "normalized", "standardterm", "标准词")
    vague_headers = ("terms",)
    shares_labels = True
    parts = "terms"

    num_candidates: int = 0

    @classmethod
    def fits(cls, records: Records, columns: Columns) -> bool:
        is_joined = any(SEPARATOR in text_of(cell) for cell in records.values(columns.label))
        return not columns.pair and (is_joined or super().fits(records, columns))

    @classmethod
    def read_label(cls, place: str, cell: Any) -> tuple[str, ...] | None:
        terms = (_term(term) for joined in texts_of(unpacked(cell)) for term in joined.split(SEPARATOR))
        return tuple(sorted(set(filter(None, terms)))) or None

    @classmethod
    def of(cls, train: Split, options: TaskOptions) -> Task:
        listed = read_terms(local_file(options.terms_file), options.encoding) if options.terms_file else []
        terms = sorted({*filter(None, map(_term, listed)), *(term for row in train.rows for term in row.label)})
        if len(terms) < 2:
            raise InputError(f"{train.name}: every row has the term {terms[0]!r}")
        return cls(terms, train.columns, options.num_candidates)

    @cached_property
    def known(self) -> set[str]:
        return set(self.labels)

    def out_of_reach(self, item: Item) -> int:
        return len(set(item.label) - self.known)

    @cached_property
    def index(self) -> tuple[Any, Any]:
        from sklearn.feature_extraction.text import TfidfVectorizer  # It takes a second.

        vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 3), sublinear_tf=True)
        return vectorizer, vectorizer.fit_transform(self.labels).T.tocsr()

    def candidates(self, text: str) -> list[str]:
        vectorizer, terms = self.index
        closeness = (vectorizer.transform([text]) @ terms).toarray()[0]
        return [self.labels[at] for at in np.argsort(-closeness, kind="stable")[: self.num_candidates]]

    @property
    def logit_names(self) -> list[str]:
        return ["wrong", "right"]

    def examples(self, item: Item, encoder: Encoder) -> list[Example]:
        """Training also sees the right terms that are no candidates. Prediction never does."""
        terms = dict.fromkeys([*(item.label or ()), *self.candidates(item.text)])
        return [_example(replace(item, pair=term), term, encoder) for term in terms]

    def predict(self, items: Sequence[Item], encoder: Encoder, run: Run) -> list[Prediction]:
        candidates = [self.candidates(item.text) for item in items]
        asked = [
            [_example(part, term, encoder) for part in encoder.parts(replace(item, pair=term), is_question=False)]
            for item, terms in zip(items, candidates, strict=True)
            for term in terms
        ]
        logits = (np.mean(parts, axis=0) for parts in run(asked))
        return [_chosen(terms, np.array(list(islice(logits, len(terms))))) for terms in candidates]

    def reference(self, item: Item) -> list[str]:
        return list(item.label)


def _term(text: str) -> str:
    # CHIP-CDN has quotes around some terms, and around some lists of them.
    return text_of(text).strip('" ')


def _example(item: Item, term: str, encoder: Encoder) -> Example:
    return encoder.pair(item.text, item.pair) | ({"labels": int(term in item.label)} if item.label else {})


def _chosen(terms: list[str], logits: np.ndarray) -> Prediction:
    """All that are more likely right than wrong, or else the likeliest."""
    chances = np.exp(logits[:, 1] - np.logaddexp(*logits.T))
    order, count = np.argsort(-chances, kind="stable"), max(1, (chances > 0.5).sum())
    scores = {terms[at]: float(chances[at]) for at in order[: count + RUNNERS_UP]}
    return {"prediction": list(scores)[:count], "scores": scores}

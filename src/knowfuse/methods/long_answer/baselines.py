"""Predictors with no model. They get the same questions, candidates and training records as the model."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from ...knowledge import Sense
from ...knowledge.records import Record
from ...tokenization.plain_text import split_at_name

Answer = tuple[str, str]


def baseline_scores(
    slot: str, train: Sequence[Record], questions: Sequence[tuple[Record, Sequence[str]]]
) -> Iterator[dict[str, np.ndarray]]:
    """For each (record, candidates), the candidates' scores under each predictor.

    `name_overlap` compares the text with the candidate itself, and `text_overlap` with the candidate and the
    training texts that it answers, both by TF-IDF over character n-grams, which suits any script.
    """
    counts = Counter(_answer(record, getattr(record, slot)) for record in train)
    answered = defaultdict(list)
    for record in train:
        answered[_answer(record, getattr(record, slot))].append(_text(record))

    # Attribute questions share one list of candidates, which is looked at once.
    lists = {(_answer(record, "")[0], id(names)): (record, names) for record, names in questions}
    positions: dict[Answer, int] = {}
    columns = {
        key: [positions.setdefault(_answer(record, name), len(positions)) for name in names]
        for key, (record, names) in lists.items()
    }
    frequencies = np.array([counts[answer] for answer in positions])
    documents = {
        "name_overlap": [name for _, name in positions],
        "text_overlap": [" ".join([answer[1], *answered[answer]]) for answer in positions],
    }
    texts = [_text(record) for record, _ in questions]
    indexes = {name: _index(each, texts) for name, each in documents.items()}
    for row, (record, names) in enumerate(questions):
        own = columns[_answer(record, "")[0], id(names)]
        overlaps = {name: (asked[row] @ index).toarray()[0, own] for name, (asked, index) in indexes.items()}
        yield {"chance": np.zeros(len(own)), "most_frequent": frequencies[own], **overlaps}


def _index(documents: list[str], texts: list[str]) -> tuple:
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 4), sublinear_tf=True, dtype=np.float32)
    index = vectorizer.fit_transform(documents).T.tocsr()
    return vectorizer.transform(texts), index


def _answer(record: Record, name: str) -> Answer:
    """A sense is counted per word."""
    return (record.word if isinstance(record, Sense) else "", name)


def _text(record: Record) -> str:
    return record.sentence if isinstance(record, Sense) else " ".join(split_at_name(record.text, record.entity))

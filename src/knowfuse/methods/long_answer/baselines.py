"""What a user gets without training. Each predictor has the model's questions, and all that is not held out."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from ...knowledge import Sense
from ...knowledge.records import Record
from ...tokenization.plain_text import PlainTextEncoder, find_word, split_at_name
from ..embedder import MAX_LENGTH
from ..untouched import EMBEDDER, MASK_FILLER, Untouched

# A word, or "" for attributes, and a sense or a name.
Answer = tuple[str, str]
Question = tuple[Record, Sequence[str]]
# For each question in turn, its scores of all answers.
Predictor = Iterator[np.ndarray]

_QUESTIONS_AT_ONCE = 64


class Baselines:
    """The predictors of one slot, for questions that are each a record and its candidates."""

    def __init__(self, slot: str, train: Sequence[Record], questions: Sequence[Question]) -> None:
        self.records = [record for record, _ in questions]
        self.texts = [_text(record) for record in self.records]
        # Attribute questions share one list of candidates, which is looked at once.
        lists = {(_word(record), id(names)): names for record, names in questions}
        numbers: dict[Answer, int] = {}
        columns = {
            (word, key): np.array([numbers.setdefault((word, name), len(numbers)) for name in names])
            for (word, key), names in lists.items()
        }
        self.columns = [columns[_word(record), id(names)] for record, names in questions]
        self.names = [name for _, name in numbers]
        answers = ((numbers.get((_word(record), getattr(record, slot))), record) for record in train)
        self.answered = [(number, _text(record)) for number, record in answers if number is not None]

    def without_model(self) -> dict[str, Iterator[np.ndarray]]:
        """By predictor, each question's scores of its candidates.

        `name_overlap` compares the text with the candidate itself, and `text_overlap` looks it up among the candidates
        with the training texts that they answer, both by TF-IDF over character n-grams, which suits any script.
        """
        counts = Counter(number for number, _ in self.answered)
        frequencies = np.array([counts[number] for number in range(len(self.names))])
        texts_of = defaultdict(list)
        for number, text in self.answered:
            texts_of[number].append(text)
        documents = [" ".join([name, *texts_of[number]]) for number, name in enumerate(self.names)]
        return {
            "chance": (np.zeros(len(own)) for own in self.columns),
            "most_frequent": (frequencies[own] for own in self.columns),
            "name_overlap": self._of_candidates(self._overlaps(self.names)),
            "text_overlap": self._of_candidates(self._overlaps(documents)),
        }

    def with_backbone(self, backbone: Untouched) -> dict[str, Iterator[np.ndarray]]:
        """Likewise. As an embedder it takes the nearest candidate, or the nearest of those and their training texts."""
        asked = backbone.embed(self.texts)
        names = backbone.embed(self.names, as_documents=True)
        texts = backbone.embed([text for _, text in self.answered], as_documents=True)
        predictors = {
            EMBEDDER: _products(asked, names),
            f"{EMBEDDER}_of_all_texts": self._nearest(_products(asked, names), _products(asked, texts)),
        }
        if backbone.has_mlm_head:
            predictors[MASK_FILLER] = self._mask_fillings(backbone)
        return {name: self._of_candidates(predictor) for name, predictor in predictors.items()}

    def _of_candidates(self, predictor: Predictor) -> Iterator[np.ndarray]:
        return (scores[own] for scores, own in zip(predictor, self.columns, strict=True))

    def _overlaps(self, documents: list[str]) -> Predictor:
        vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 4), sublinear_tf=True, dtype=np.float32)
        index = vectorizer.fit_transform(documents).T.tocsr()
        for asked in vectorizer.transform(self.texts):
            yield (asked @ index).toarray()[0]

    def _nearest(self, to_names: Predictor, to_texts: Predictor) -> Predictor:
        owners = np.array([number for number, _ in self.answered], int)
        for scores, others in zip(to_names, to_texts, strict=True):
            np.maximum.at(scores, owners, others)
            yield scores

    def _mask_fillings(self, backbone: Untouched) -> Predictor:
        """The mean log-probability of an answer's tokens at a mask in the place of the word, or before the text."""
        tokenizer = backbone.tokenizer
        encode = PlainTextEncoder(tokenizer)
        shares = backbone.token_shares(list(map(encode, self.names)))
        room = (min(MAX_LENGTH, backbone.model.config.max_position_embeddings) - 3) // 2
        first, mask, last = tokenizer.cls_token_id, tokenizer.mask_token_id, tokenizer.sep_token_id
        sides = map(_around_mask, self.records)
        rows = [[first, *encode(before)[-room:], mask, *encode(after)[:room], last] for before, after in sides]
        for start in range(0, len(rows), _QUESTIONS_AT_ONCE):
            yield from (shares @ backbone.fill_masks(rows[start : start + _QUESTIONS_AT_ONCE]).T).T


def _products(asked: np.ndarray, documents: np.ndarray) -> Predictor:
    for start in range(0, len(asked), _QUESTIONS_AT_ONCE):
        yield from asked[start : start + _QUESTIONS_AT_ONCE] @ documents.T


def _word(record: Record) -> str:
    """A sense is counted per word."""
    return record.word if isinstance(record, Sense) else ""


def _text(record: Record) -> str:
    return record.sentence if isinstance(record, Sense) else " ".join(split_at_name(record.text, record.entity))


def _around_mask(record: Record) -> tuple[str, str]:
    if isinstance(record, Sense):
        start, end = find_word(record.sentence, record.word, record.phrase)
        return record.sentence[:start], record.sentence[end:]
    return "", f": {_text(record)}"

"""Word similarity and analogies."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...figures import SAVED
from ...knowledge.headed import Headed, squeezed
from ...knowledge.hub_data import local_file
from ...knowledge.options import FileOptions
from ...knowledge.readers import is_path
from ...knowledge.readers.files import read_text
from ...knowledge.readers.word_tables import NUMBER, word_table
from ...knowledge.records import clean
from ..pairs import Pairs, pair_keys
from ..table import MISSING, Vectors, unit
from .rows import Score, score

# As in word2vec's own evaluation, the answer is sought among the first words, which are the most frequent.
ANALOGY_CANDIDATES = 300_000
_SCORE_HEADERS = ("simlex999", "score", "similarity", "sim", "human(mean)", "humanmean", "mean", "rating", "相似度")
_CELLS_AT_ONCE = 1 << 25


class TestSet(NamedTuple):
    """Each question is two words with a rating, or four words with none."""

    name: str
    questions: list[list[str]]
    ratings: np.ndarray | None = None

    def rows_in(self, vectors: Vectors) -> np.ndarray:
        return vectors.rows_of(word for each in self.questions for word in each).reshape(len(self.questions), -1)


@dataclass
class TestSets:
    """Files of rated word pairs, such as SimLex-999, and of analogies, such as word2vec's questions-words.txt."""

    __test__ = False

    sets: list[TestSet] = field(default_factory=list)

    @classmethod
    def load(
        cls, similarity: Any = None, analogies: Any = None, score_column: str | None = None, encoding: str | None = None
    ) -> TestSets:
        """Each is a file or several."""
        rated = [_read_similarity(path, score_column, encoding) for path in _paths(similarity)]
        return cls([*rated, *(_read_analogies(path, encoding) for path in _paths(analogies))])

    def word_rows(self, vectors: Vectors) -> np.ndarray:
        return np.unique(np.concatenate([[MISSING], *(each.rows_in(vectors).ravel() for each in self.sets)]))[1:]

    def scores(self, after: Vectors, before: Vectors | None = None, known: Pairs | None = None) -> list[Score]:
        """Of the questions whose words both have. `known` are the constraints that `after` was trained on."""
        return [row for each in self.sets for row in _scores(each, after, before, known)]


def _scores(test: TestSet, after: Vectors, before: Vectors | None, known: Pairs | None) -> Iterator[Score]:
    rows = [test.rows_in(each) for each in (after, before or after)]
    limit = ANALOGY_CANDIDATES if test.ratings is None else np.inf
    covered = ((np.hstack(rows) != MISSING) & (np.hstack(rows) < limit)).all(1)

    def answers(vectors: Vectors, own: np.ndarray) -> np.ndarray:
        if test.ratings is None:
            return _solved(vectors, own[covered])
        first, second = unit(vectors.matrix[own[covered].T])
        return np.c_[(first * second).sum(1), test.ratings[covered]]

    new, old = answers(after, rows[0]), None if before is None else answers(before, rows[1])
    parts: dict[str, Any] = {test.name: np.ones(len(new), bool)}
    looked_up = {}
    if known is not None and old is not None and test.ratings is not None:
        looked_up["a_lookup_beside_the_old_vectors"] = _with_lookup(old, rows[0][covered], known)
    if known is not None and not (is_unseen := ~np.isin(rows[0][covered], known.words()).any(1)).all():
        parts[f"{test.name}, unseen words"] = is_unseen
    metric, statistic = ("accuracy", np.mean) if test.ratings is None else ("spearman", _spearman)
    for name, part in parts.items():
        no_model = {key: values[part] for key, values in looked_up.items()}
        yield score(
            name, metric, None if old is None else old[part], new[part], len(covered), no_model, statistic, SAVED
        )


def _with_lookup(answers: np.ndarray, pairs: np.ndarray, known: Pairs) -> np.ndarray:
    """Related words come first and antonyms last. The cosines, which lie within 2 of each other, decide the rest."""
    related, opposed = (np.isin(pair_keys(pairs), pair_keys(each)) for each in (known.related(), known.antonyms))
    return np.c_[answers[:, 0] + 2 * related - 2 * opposed, answers[:, 1]]


def _spearman(pairs: np.ndarray) -> float:
    from scipy.stats import rankdata

    ranks = rankdata(pairs, axis=0)
    return float(np.corrcoef(ranks.T)[0, 1]) if len(pairs) > 2 and ranks.std(0).all() else np.nan


def _solved(vectors: Vectors, questions: np.ndarray) -> np.ndarray:
    """a is to b as c is to the word nearest to b - a + c, other than those three."""
    candidates = unit(vectors.matrix[:ANALOGY_CANDIDATES])
    no_words = np.setdiff1d(np.arange(len(candidates)), vectors.word_rows)
    spellings, hits = [key.lower() for key in vectors.keys[:ANALOGY_CANDIDATES]], [np.zeros(0)]
    for start in range(0, len(questions), step := max(1, _CELLS_AT_ONCE // len(candidates))):
        part = questions[start : start + step]
        cosines = (candidates[part[:, 1]] - candidates[part[:, 0]] + candidates[part[:, 2]]) @ candidates.T
        cosines[:, no_words] = -np.inf
        np.put_along_axis(cosines, part[:, :3], -np.inf, 1)
        hits.append(np.array([_is_solved(row, spellings, words) for row, words in zip(cosines, part, strict=True)]))
    return np.concatenate(hits)


def _is_solved(cosines: np.ndarray, spellings: list[str], question: np.ndarray) -> bool:
    """A word in another case is the same word."""
    *given, answer = (spellings[row] for row in question)
    while spellings[best := int(cosines.argmax())] in given and cosines[best] > -np.inf:
        cosines[best] = -np.inf
    return spellings[best] == answer


def _paths(given: Any) -> list[Path]:
    return [local_file(each, split="test") for each in ([given] if is_path(given) else given or ())]


def _read_similarity(path: Path, column: str | None, encoding: str | None) -> TestSet:
    table = word_table(path, FileOptions(encoding=encoding))
    headed = Headed.of(table, lambda cells: any(cell in _SCORE_HEADERS for cell in cells) and not _is_rated(cells))
    if not headed.header and not any(
        map(NUMBER.fullmatch, first := list(map(headed.rows[0].text, range(headed.rows[0].width))))
    ):
        headed = Headed(table.name, first, headed.rows[1:], [])
    if not headed.rows:
        raise InputError(f"{table.name}: there are no rows to read")
    is_numeric = [
        2 * sum(bool(NUMBER.fullmatch(each)) for each in headed.values(at)) > len(headed.rows)
        for at in range(headed.width)
    ]
    words = [at for at, numeric in enumerate(is_numeric) if not numeric][:2]
    numeric = [at for at, each in enumerate(is_numeric) if each and len(words) == 2]
    named = [at for at in numeric if headed.header and squeezed(headed.header[at]) in _SCORE_HEADERS]
    # Numbers before the words are ids.
    if not (numeric := named or [at for at in numeric if at > words[1]]):
        raise InputError(f"{table.name}: expected two words and their rating in each row")
    # With several files, the flag is for those that have such a column.
    is_meant = column and (len(numeric) > 1 or headed.find([squeezed(column)]) is not None)
    if len(choices := [headed.named_by("score_column", str(column))] if is_meant else numeric) > 1:
        raise InputError(f"{table.name}: name the ratings with --score_column: {', '.join(map(headed.label, choices))}")
    headed.check_widths()
    for row in headed.rows:
        if not (NUMBER.fullmatch(row.text(choices[0]).strip()) and all(map(row.text, words))):
            raise InputError(f"{table.name}, {row.place}: expected two words and their rating")
    ratings = np.array([float(each.replace(",", ".")) for each in headed.values(choices[0])])
    return TestSet(table.name, list(map(list, zip(*map(headed.values, words), strict=True))), ratings)


def _is_rated(cells: list[str]) -> bool:
    """Whether it is a pair such as "mean" and "average" with its rating, and no header."""
    return not any(cell in _SCORE_HEADERS for cell in cells[2:]) and any(re.match(r"-?\d", cell) for cell in cells[2:])


def _read_analogies(path: Path, encoding: str | None) -> TestSet:
    questions = []
    for number, line in enumerate(read_text(path, encoding).splitlines(), 1):
        if line.strip() and not re.match(r"\s*(:|#\s)", line):
            questions.append([clean(word) for word in re.split("\t" if "\t" in line else r"[\s,]+", line.strip())])
            if len(questions[-1]) != 4:
                raise InputError(f"{path.name}, line {number}: expected four words, as in 'man king woman queen'")
    if not questions:
        raise InputError(f"{path.name}: has no analogy")
    return TestSet(path.name, questions)

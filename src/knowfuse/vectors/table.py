from __future__ import annotations

import hashlib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..knowledge.readers import is_path
from ..knowledge.skips import Skips

# As in Wikipedia2Vec, so that words, entities and relations share one file.
ENTITY, RELATION = "ENTITY/", "RELATION/"
MISSING = -1


@dataclass(repr=False, eq=False)
class Vectors:
    """A row of `matrix` for each key. `report` says how they were made and how they score, if knowfuse made them.

    Example:
        >>> Vectors.load({"hay fever": [1, 0], "gout": [0, 1]})["Hay fever"]
        array([1., 0.], dtype=float32)
    """

    keys: list[str]
    matrix: np.ndarray
    report: dict[str, Any] = field(default_factory=dict)
    name: str = "vectors"
    file_format: str | None = None
    skips: Skips = field(default_factory=Skips)

    @classmethod
    def load(cls, source: Any, **options: Any) -> Vectors:
        """A file, a static model's folder or Hub id, gensim's `KeyedVectors`, or a dict.

        `options` are the fields of `VectorFileOptions`.
        """
        from .files import VectorFileOptions, read_vectors

        if isinstance(source, cls):
            return source
        if is_path(source):
            return read_vectors(source, VectorFileOptions(**options))
        if hasattr(source, "index_to_key"):
            return cls.checked(list(map(str, source.index_to_key)), source.vectors, "KeyedVectors")
        if not isinstance(source, Mapping) or len({np.shape(each) for each in source.values()}) != 1:
            raise InputError("expected vectors as a path, gensim's KeyedVectors, or a dict of rows of one length")
        return cls.checked(list(map(str, source)), list(source.values()), "dict")

    @classmethod
    def checked(cls, keys: list[str], rows: Any, name: str) -> Vectors:
        matrix = np.asarray(rows, np.float32)
        if matrix.ndim != 2 or not matrix.size or not len(matrix) == len(keys) == len(set(keys)):
            raise InputError(f"{name}: expected a row of numbers for each of {len(set(keys)):,} different words")
        if len(broken := np.flatnonzero(~np.isfinite(matrix).all(1))):
            raise InputError(f"{name}: the vector of {keys[broken[0]]!r} has a value that is no finite number")
        return cls(keys, matrix, name=name)

    def save(self, path: str | Path, output_format: str | None = None) -> None:
        """Never replaces a file. Without a format the name decides: one with no ending is a static model's folder."""
        from .files import write_vectors

        write_vectors(self, Path(path).expanduser(), output_format)

    def __len__(self) -> int:
        return len(self.keys)

    def __repr__(self) -> str:
        return f"Vectors({len(self):,} keys, {self.size} dimensions)"

    def __contains__(self, word: str) -> bool:
        return self.row_of(word) != MISSING

    def __getitem__(self, word: str) -> np.ndarray:
        if word not in self:
            raise KeyError(word)
        return self.matrix[self.row_of(word)]

    @property
    def size(self) -> int:
        return self.matrix.shape[1]

    def row_of(self, word: str) -> int:
        """The word's own row. Else the first whose word differs only in case, or in `_` for a space; else `MISSING`."""
        row = self._rows.get(word)
        return self._folded_rows.get(fold(word), MISSING) if row is None else row

    def rows_of(self, words: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self.row_of, words), np.int64)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.keys)}

    @cached_property
    def _folded_rows(self) -> dict[str, int]:
        return {fold(self.keys[row]): row for row in self.word_rows[::-1].tolist()}

    @cached_property
    def word_rows(self) -> np.ndarray:
        return np.flatnonzero([not key.startswith((ENTITY, RELATION)) for key in self.keys])

    def take(self, rows: np.ndarray) -> Vectors:
        return Vectors([self.keys[row] for row in rows], self.matrix[rows], name=self.name)

    def mean_of(self, text: str) -> np.ndarray:
        """That of the text's words, as the static model gives it but for its length."""
        from .bridging.reading import WordReader

        words = self.take(self.word_rows)
        if not len(rows := WordReader(words).located(text)[0]):
            raise InputError(f"{self.name}: has no vector for any word of {text[:60]!r}")
        return words.matrix[rows].mean(0)

    def unknown_words(self, text: str) -> list[str]:
        from .bridging.reading import WordReader

        return WordReader(self.take(self.word_rows)).unknown(text)

    def nearest(self, query: str | np.ndarray, top_k: int = 10, prefix: str = "") -> list[tuple[str, float]]:
        """The keys that start with `prefix`, by their cosine with a vector, or with another key's."""
        own = self.row_of(query) if isinstance(query, str) else MISSING
        cosines = unit(self.matrix) @ unit(self[query] if isinstance(query, str) else query)
        rows = [row for row in np.argsort(-cosines).tolist() if row != own and self.keys[row].startswith(prefix)]
        return [(self.keys[row], float(cosines[row])) for row in rows[:top_k]]

    def digest(self) -> str:
        digest = hashlib.sha256(repr(self.keys).encode())
        digest.update(np.ascontiguousarray(self.matrix).data)
        return digest.hexdigest()

    def summary(self) -> dict[str, Any]:
        entities = sum(key.startswith(ENTITY) for key in self.keys)
        counts = {"words": len(self.word_rows), "entities": entities}
        return {"size": self.size, **counts, "relations": len(self) - sum(counts.values())}


def fold(word: str) -> str:
    return unicodedata.normalize("NFC", word).lower().replace("_", " ")


def unit(matrix: np.ndarray) -> np.ndarray:
    """Rows of zeros stay as they are."""
    return matrix / np.maximum(lengths(matrix), np.finfo(np.float32).tiny)


def lengths(matrix: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", matrix, matrix))[..., None]

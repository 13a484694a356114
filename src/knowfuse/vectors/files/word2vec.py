"""What gensim reads and writes. Its formats end a word at a space, so `SPACE` stands in for one."""

from __future__ import annotations

import codecs
import pickle
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...extras import require_extra
from ...knowledge.readers.files import open_bytes
from ..table import Vectors

SPACE = "␣"
_UNWRITABLE = re.compile(f"[\t\n\r\0{SPACE}]|^$")


def check_spelling(keys: Iterable[str]) -> None:
    if (key := next(filter(_UNWRITABLE.search, keys), None)) is not None:
        raise InputError(f"word2vec and GloVe files cannot hold the word {key[:40]!r}; write a .safetensors file")


def write_word2vec(vectors: Vectors, path: Path, file_format: str) -> None:
    from gensim.models import KeyedVectors

    keyed = KeyedVectors(vectors.size)
    keyed.index_to_key = [key.replace(" ", SPACE) for key in vectors.keys]
    keyed.key_to_index, keyed.vectors = {key: row for row, key in enumerate(keyed.index_to_key)}, vectors.matrix
    # It writes the most frequent first, and warns if it has no counts.
    keyed.expandos["count"] = range(len(vectors), 0, -1)
    keyed.save_word2vec_format(str(path), binary=file_format == "binary", write_header=file_format != "glove")


def read_binary(path: Path, encoding: str) -> Vectors:
    require_extra("vectors", "gensim")
    from gensim.models import KeyedVectors

    try:
        codecs.lookup(encoding)
    except LookupError as error:
        raise InputError(f"--vectors_encoding: {error}") from error
    with open_bytes(path) as file:
        rows, size = map(int, file.readline().split())
    if path.suffix.lower() == ".bin" and 4 * rows * size > path.stat().st_size:
        raise InputError(
            f"{path.name}: its first line promises {rows:,} rows of {size}, and it is shorter; was it cut off?"
        )
    name = str(path.absolute())
    keyed = KeyedVectors.load_word2vec_format(name, binary=True, encoding=encoding, unicode_errors="surrogateescape")
    keys = [key.replace(SPACE, " ") for key in keyed.index_to_key if key is not None]
    vectors = replace(Vectors.checked(keys, keyed.vectors[: len(keys)], path.name), file_format="binary")
    vectors.skips.add_rows("repeated word", range(rows - len(keys)), lambda _: path.name)
    return vectors


def read_pickle(path: Path) -> Vectors:
    require_extra("vectors", "gensim")
    from gensim.models import KeyedVectors

    try:
        loaded = KeyedVectors.load(str(path.absolute()))
    except (pickle.UnpicklingError, AttributeError, ImportError) as error:
        raise InputError(f"{path.name}: not a file that gensim can load: {error}") from error
    return replace(Vectors.load(getattr(loaded, "wv", loaded)), file_format="gensim")

"""Files of vectors, each with its report beside it."""

from __future__ import annotations

import os
import re
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...extras import require_extra
from ...hub_cache import snapshot
from ...knowledge.hub_data import local_file
from ...knowledge.readers.files import DAMAGE, DECOMPRESSORS, open_bytes
from ...settings import Checked, setting
from ...training.output import STATIC_FILES, VECTORS_REPORT, new_files, new_folder, scratch_folder, write_json
from ..reports import carried_report, stored_report
from ..table import Vectors
from .static import read_static, write_static
from .tensors import read_tensors, write_tensors
from .text import read_text_vectors
from .word2vec import check_spelling, read_binary, read_pickle, write_word2vec

WRITTEN = ("word2vec", "glove", "binary", "safetensors", "sentence_transformers")
_BY_ENDING = {".bin": "binary", ".safetensors": "safetensors", "": "sentence_transformers"}
_TEXT_ENDINGS = (".txt", ".vec", ".w2v", ".emb")
_UNDECODED = re.compile("[\ud800-\udfff]")
_START = 1 << 16
_FASTTEXT = (793712314).to_bytes(4, "little")


@dataclass
class VectorFileOptions(Checked):
    """For files of vectors. The format follows from the content."""

    vectors_encoding: str | None = setting(
        None, "The encoding of their words, such as utf-8 or gbk. Default: detected."
    )
    trust_pickle: bool = setting(False, "Load a file that gensim's `save` wrote. Such a file can run any code.")


def read_vectors(source: str | os.PathLike[str], options: VectorFileOptions) -> Vectors:
    path = _local(source)
    try:
        vectors = read_static(path) if path.is_dir() else _read_file(path, options)
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"{path.name}: cannot be read: {error}") from error
    vectors = _without_broken_words(vectors, path.name)
    vectors.name = path.name if Path(source).expanduser().exists() else str(source)
    vectors.report = carried_report(report_beside(path, path.is_dir()), vectors)
    return vectors


def _without_broken_words(vectors: Vectors, name: str) -> Vectors:
    """The word2vec tool cuts long words in the middle of a character. Many such words mean another encoding."""
    foreign = [row for row, key in enumerate(vectors.keys) if not key.isascii()]
    broken = [row for row in foreign if _UNDECODED.search(vectors.keys[row])]
    if 10 * len(broken) > len(foreign):
        raise InputError(
            f"{name}: the word of vector {broken[0] + 1:,} and {len(broken) - 1:,} others cannot be decoded; name the "
            "encoding with --vectors_encoding. If that is right, a row of a binary file has the wrong width"
        )
    if not broken:
        return vectors
    vectors.skips.add_rows("word cannot be decoded", broken, lambda row: f"{name}, vector {row + 1}")
    kept = vectors.take(np.setdiff1d(np.arange(len(vectors)), broken))
    return replace(vectors, keys=kept.keys, matrix=kept.matrix)


def _local(source: str | os.PathLike[str]) -> Path:
    path, name = Path(source).expanduser(), str(source)
    if path.exists():
        return path
    if name.startswith("hf://"):
        return local_file(name)
    repo, _, revision = name.partition("@")
    is_a_file = path.parent.is_dir() or path.suffix.lower() in (*_TEXT_ENDINGS, *DECOMPRESSORS, ".bin", ".safetensors")
    if is_a_file or not re.fullmatch(r"[\w-][\w.-]*/[\w.-]+", repo):
        raise InputError(f"{source}: no such file or folder")
    return snapshot(repo, "model", revision or None, list(STATIC_FILES))


def _read_file(path: Path, options: VectorFileOptions) -> Vectors:
    with open_bytes(path) as file:
        start = file.read(_START)
    if start[5:9] == b"\0\0\0{":
        return read_tensors(path)
    if start.startswith(_FASTTEXT):
        raise InputError(f"{path.name}: is a fastText model; give the .vec file that comes with it")
    if start.startswith(b"PK\3\4"):
        raise InputError(f"{path.name}: is a zip archive; unpack it, and give one file")
    if re.match(rb"\x80[\2-\5]", start):
        if not options.trust_pickle:
            raise InputError(f"{path.name}: is a pickle, which can run any code; if it is yours, add --trust_pickle")
        return read_pickle(path)
    if re.match(rb"\d+ \d+\s*\n", start) and _holds_raw_numbers(start, path):
        return read_binary(path, options.vectors_encoding or "utf-8")
    return read_text_vectors(path, options.vectors_encoding, start)


def _holds_raw_numbers(start: bytes, path: Path) -> bool:
    """gensim would read text as binary without an error, so the name alone does not decide."""
    has_rows = re.match(rb"[^\n]*\n\s*[^\n\0]+?([ \t]+[-+.\deE]+)+\s*(\n|$)", start)
    return not has_rows and (".bin" in path.suffixes or bool(re.search(rb"[\0-\x08\x0e-\x1f]", start)))


def report_beside(path: Path, is_folder: bool) -> Path:
    return path / VECTORS_REPORT if is_folder else path.with_name(f"{path.name}.report.json")


def format_for(path: Path, output_format: str | None, usual: str | None = None) -> str:
    """Text is like the `usual` format, that of the input, if that is GloVe's."""
    endings = [each for each in map(str.lower, path.suffixes) if not each[1:2].isdigit()]
    ending = next((each for each in reversed(endings) if each not in DECOMPRESSORS), "")
    text = "glove" if usual == "glove" else "word2vec"
    output_format = output_format or (text if ending in _TEXT_ENDINGS else _BY_ENDING.get(ending))
    if output_format not in WRITTEN:
        raise InputError(f"{path.name}: give --output_format, one of {', '.join(WRITTEN)}")
    if output_format in WRITTEN[:3]:
        require_extra("vectors", "gensim")
    elif path.suffix.lower() in DECOMPRESSORS:
        raise InputError(f"{path.name}: only .txt, .vec and .bin files can be compressed")
    return output_format


def new_output(path: Path, output_format: str) -> AbstractContextManager[None]:
    """Keeps any other writer from it."""
    return new_folder(path) if output_format == "sentence_transformers" else new_files(path, report_beside(path, False))


def check_keys(vectors: Vectors, output_format: str) -> None:
    if output_format in WRITTEN[:3]:
        check_spelling(vectors.keys)


def write_vectors(vectors: Vectors, path: Path, output_format: str | None) -> None:
    output_format = format_for(path, output_format, vectors.file_format)
    with new_output(path, output_format):
        write_new_output(vectors, path, output_format)


def write_new_output(vectors: Vectors, path: Path, output_format: str) -> None:
    """Within `new_output`."""
    check_keys(vectors, output_format)
    if output_format == "sentence_transformers":
        return write_static(vectors, path, stored_report(vectors))
    # Under its own name, from which gensim takes the compression.
    with scratch_folder(path.parent) as scratch:
        partial = Path(scratch, path.name).absolute()
        if output_format == "safetensors":
            write_tensors(vectors, partial)
        else:
            write_word2vec(vectors, partial, output_format)
        partial.replace(path)
    if vectors.report:
        write_json(report_beside(path, False), stored_report(vectors))
    return None

"""A sentence-transformers model whose one module, `StaticEmbedding`, averages the vectors of a text's words."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer, models

from ...errors import InputError
from ...training.output import MODULES_FILE, PROMPTS_FILE, VECTORS_REPORT, whole_model, write_json
from ..table import Vectors
from ..tokens import UNKNOWN, word_tokenizer
from .tensors import load_tensors, save_tensors

_WEIGHTS = "embedding.weight"
# The class's name in version 3, which later versions still load.
_MODULE = {"idx": 0, "name": "0", "path": "", "type": "sentence_transformers.models.StaticEmbedding"}


def write_static(vectors: Vectors, folder: Path, report: dict[str, Any]) -> None:
    from ...hub.static import write_static_card

    tokenizer = word_tokenizer(vectors.keys)
    unknown = np.zeros((tokenizer.get_vocab_size() - len(vectors), vectors.size), np.float32)
    with whole_model(folder, last=MODULES_FILE) as partial:
        tokenizer.save(str(partial / "tokenizer.json"), pretty=False)
        save_tensors({_WEIGHTS: np.concatenate([vectors.matrix, unknown])}, partial / "model.safetensors")
        write_json(partial / PROMPTS_FILE, {"similarity_fn_name": "cosine"})
        write_json(partial / MODULES_FILE, [_MODULE])
        write_json(partial / VECTORS_REPORT, report)
        write_static_card(partial)


def read_static(folder: Path) -> Vectors:
    if not all((folder / name).is_file() for name in (MODULES_FILE, "tokenizer.json", "model.safetensors")):
        raise InputError(f"{folder}: a folder, and no static model of sentence-transformers; name a file of vectors")
    matrix = load_tensors(folder / "model.safetensors", _WEIGHTS)[_WEIGHTS]
    try:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # The library raises nothing narrower.
        raise InputError(f"{folder / 'tokenizer.json'}: cannot be read: {error}") from error
    if not isinstance(tokenizer.model, models.WordLevel):
        raise InputError(f"{folder}: has vectors of pieces of words, and these methods need whole words")
    rows = tokenizer.get_vocab()
    keys = sorted(rows, key=rows.__getitem__)
    if keys[-1:] == [UNKNOWN] and not matrix[-1].any():
        keys, matrix = keys[:-1], matrix[:-1]
    return replace(Vectors.checked(keys, matrix, folder.name), file_format="sentence_transformers")

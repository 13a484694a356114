"""The flags that name what `knowfuse vectors` reads."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..errors import InputError
from ..knowledge.corpora import Corpus, CorpusOptions
from ..knowledge.entities import KnowledgeBase
from ..knowledge.graphs import GraphOptions
from ..knowledge.options import TextOptions
from ..vectors.constraints import Constraints, RelationOptions
from ..vectors.files import VectorFileOptions
from ..vectors.scores.test_sets import TestSets
from ..vectors.table import Vectors
from .parsing import Parser, values_for

_ONE_VALUE = ("vectors", "entity_vectors", "score_column")
_HELP = {
    "vectors": "word2vec text or binary, GloVe, safetensors, or a static model's folder or Hub id",
    "entity_vectors": "what `knowfuse vectors embed --method transe` made of the same graph",
    "synonyms": "files with a pair, or a word and its neighbours, in each line",
    "antonyms": "the same, of antonyms",
    "knowledge": "triples, an ontology, WordNet's folder, UMLS or a list of entities",
    "corpus": "running text: files, folders or Hub ids",
    "similarity": "files of word pairs with ratings, such as SimLex-999",
    "analogies": "files with four words in each line",
    "score_column": "the column of ratings, if there are several",
}


class Input(NamedTuple):
    """`load` takes its flags' values, and then its options as keywords."""

    flags: tuple[str, ...]
    options: tuple[type, ...]
    load: Callable[..., Any]


INPUTS = {
    "vectors": Input(("vectors",), (VectorFileOptions,), Vectors.load),
    "entity_vectors": Input(("entity_vectors",), (VectorFileOptions,), Vectors.load),
    "constraints": Input(("knowledge", "synonyms", "antonyms"), (RelationOptions, GraphOptions), Constraints.load),
    "knowledge": Input(("knowledge",), (GraphOptions,), KnowledgeBase.load),
    "corpus": Input(("corpus",), (CorpusOptions,), lambda files, **options: Corpus.load(*files, **options)),
    "tests": Input(("similarity", "analogies", "score_column"), (TextOptions,), TestSets.load),
}


def add_flags(parser: Parser, names: Sequence[str], settings: type | None = None) -> None:
    inputs = [INPUTS[name.rstrip("?")] for name in names]
    for flag in (flag for each in inputs for flag in each.flags if flag not in parser.flag_names):
        parser.add_argument(f"--{flag}", nargs=None if flag in _ONE_VALUE else "+", metavar="X", help=_HELP[flag])
    parser.add_options(*filter(None, [settings]), *dict.fromkeys(kind for each in inputs for kind in each.options))


def is_given(name: str, flags: argparse.Namespace) -> bool:
    return any(getattr(flags, flag) for flag in INPUTS[name].flags)


def read(flags: argparse.Namespace, names: Sequence[str]) -> list[Any]:
    """None for an input that may be left out, and was. The vectors come last, since they may take minutes."""
    given = [name.rstrip("?") for name in names if is_given(name.rstrip("?"), flags)]
    if missing := [name for name in names if name not in given and not name.endswith("?")]:
        raise InputError(
            f"give {' or '.join(f'--{flag}' for flag in INPUTS[missing[0]].flags if flag != 'score_column')}"
        )
    loaded = {}
    for name in reversed(given):
        options = {key: value for kind in INPUTS[name].options for key, value in values_for(kind, flags).items()}
        loaded[name] = INPUTS[name].load(*(getattr(flags, flag) for flag in INPUTS[name].flags), **options)
    return [loaded.get(name.rstrip("?")) for name in names]

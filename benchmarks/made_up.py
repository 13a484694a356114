"""A random BERT and random data, for measurements that need no download. Speed depends on their sizes alone."""

from __future__ import annotations

import json
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import transformers

CHARACTERS = [chr(0x4E00 + number) for number in range(6_000)]
WORDS = [f"w{number}" for number in range(24_000)]
RELATIONS, ROWS_PER_WRITE = 200, 1_000_000
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(CHARACTERS) + 1)))


def write_bert(folder: Path, layers: int = 12, width: int = 768) -> str:
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *CHARACTERS, *WORDS]
    sizes = {"hidden_size": width, "intermediate_size": 4 * width, "num_attention_heads": max(1, width // 64)}
    transformers.set_seed(0)
    config = transformers.BertConfig(vocab_size=len(tokens), num_hidden_layers=layers, **sizes)
    transformers.BertForPreTraining(config).save_pretrained(folder)
    _write(folder / "vocab.txt", tokens)
    transformers.BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    return str(folder)


def write_data(folder: Path, rows: int) -> Path:
    """Under the names of the real data sets, and with texts of about their lengths."""
    random = Random(0)
    answers = ({"final_decision": random.choice(["yes", "no", "maybe"])} for _ in range(rows))
    questions = (
        {"QUESTION": _words(random, 10, 25), "CONTEXTS": [_words(random, 200, 450)], **each} for each in answers
    )
    _write(folder / "pubmedqa" / "ori_pqal.json", [json.dumps(dict(enumerate(questions)))])
    write_triples(folder / "hetionet" / "triples.tsv", 4 * rows)
    write_senses(folder / "wsp" / "val.txt", rows)
    write_corpus(folder / "chnsenticorp" / "train.tsv", rows)
    return folder


def write_triples(path: Path, rows: int) -> Path:
    """Four tails to a query."""
    random = Random(0)
    entities, relations = ([_words(random, 2, 5) for _ in range(count)] for count in (rows // 4 + 2, 24))
    queries = (f"{random.choice(entities)}\t{random.choice(relations)}" for _ in range(rows // 4))
    return _write(
        path, (f"{query}\t{random.choice(entities)}" for query in queries for _ in range(4)), "head relation tail"
    )


def write_senses(path: Path, rows: int) -> Path:
    """Three senses to a word, and five sentences to a sense."""
    random = Random(0)

    def lines() -> Iterable[str]:
        for number in range(0, rows, 5):
            word = "".join(CHARACTERS[at] for at in divmod(number // 15, len(CHARACTERS)))
            sense = _chinese(random, 3, 14)
            yield from (f"{word}\t{sense}\t{_chinese(random, 4, 35)}{word}{_chinese(random, 4, 35)}" for _ in range(5))

    return _write(path, lines(), "word sense sentence")


def write_corpus(path: Path, rows: int) -> Path:
    random = Random(0)
    return _write(path, (f"1\t{_chinese(random, 20, 200)}" for _ in range(rows)), "label text_a")


def write_umls(folder: Path, concepts: int, rows: int) -> Path:
    """As in a release, rows are in the order of their first concept."""
    random, ids = np.random.default_rng(0), pa.array([f"C{number:07}" for number in range(concepts)])
    relations, words = pa.array([f"has_relation_{number}" for number in range(RELATIONS)]), pa.array(WORDS)
    names = pc.binary_join_element_wise(*map(words.take, random.integers(len(words), size=(3, concepts))), " ")
    folder.mkdir()
    with (folder / "MRCONSO.RRF").open("wb") as file:
        file.write(_lines(ids, "|ENG|P|L0000001|PF|S0000001|Y|A0000001||||MSH|PT|1|", names, "|0|N||"))
    with (folder / "MRREL.RRF").open("wb") as file:
        for start in range(0, rows, ROWS_PER_WRITE):
            numbers = np.arange(start, min(start + ROWS_PER_WRITE, rows))
            first, second = ids.take(numbers * concepts // rows), ids.take(random.integers(concepts, size=len(numbers)))
            relation = relations.take(random.integers(RELATIONS, size=len(numbers)))
            file.write(
                _lines(first, "|A0000001|AUI|RO|", second, "|A0000002|AUI|", relation, "|R00000001||MSH|MSH|||N||")
            )
    return folder


def _words(random: Random, fewest: int, most: int) -> str:
    return " ".join(random.choices(WORDS, k=random.randint(fewest, most)))


def _chinese(random: Random, fewest: int, most: int) -> str:
    return "".join(random.choices(CHARACTERS, cum_weights=_ZIPF, k=random.randint(fewest, most)))


def _lines(*pieces: pa.Array | str) -> bytes:
    return "".join(pc.binary_join_element_wise(*pieces, "\n", "").to_pylist()).encode()


def _write(path: Path, lines: Iterable[str], header: str = "") -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.write(header and header.replace(" ", "\t") + "\n")
        file.writelines(f"{line}\n" for line in lines)
    return path

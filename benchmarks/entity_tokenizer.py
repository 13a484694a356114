"""The entity tokenizer with a million entities, beside its backbone's tokenizer on the same text.

The entities are all of a real graph's, so that the text is full of mentions, and then made-up ones: runs of its names'
words, which begin like real names and so cost the most to rule out. Each has three facts.
"""

import argparse
import re
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

import numpy as np
from transformers import AutoTokenizer

from knowfuse import Corpus, EntityTokenizer, KnowledgeBase
from knowfuse.methods.entities.carried import Carried
from knowfuse.methods.entities.names import tokenizer_tables
from knowfuse.methods.vocabulary import as_tokenizer
from knowfuse.tokenization.plain_text import plain_copy

CALLS = {
    "batches of 64, as lists": lambda tokenize, texts: [
        tokenize(texts[at : at + 64], truncation=True) for at in range(0, len(texts), 64)
    ],
    "batches of 64, as padded tensors": lambda tokenize, texts: [
        tokenize(texts[at : at + 64], truncation=True, padding=True, return_tensors="pt")
        for at in range(0, len(texts), 64)
    ],
    "one text at a time": lambda tokenize, texts: [tokenize(text, truncation=True) for text in texts],
}


def made_up(real: list[str], count: int) -> Carried:
    random, names = Random(0), dict.fromkeys(real[:count])
    words = [word for name in real for word in re.findall(r"[a-zA-Z]+|\w", name)]
    space, longest = (" ", 3) if "".join(random.choices(words, k=20)).isascii() else ("", 7)
    while len(names) < count:
        names[space.join(random.choices(words, k=random.randint(2, longest)))] = None
    facts = np.random.default_rng(0).integers(0, [count, 2, count], (3 * count, 3))
    return Carried([f"Q{at}" for at in range(count)], list(names), [None] * count, {}, {}, ["is a", "has"], facts)


def seconds(work: Any, *arguments: Any) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("knowledge", nargs="+")
    parser.add_argument("--corpus", required=True)
    parser.add_argument("--model", default="google-bert/bert-base-uncased")
    parser.add_argument("--entities", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    flags = parser.parse_args()

    base, texts = AutoTokenizer.from_pretrained(flags.model), list(Corpus.load(flags.corpus))
    with tempfile.TemporaryDirectory() as folder:
        ours = as_tokenizer(EntityTokenizer, plain_copy(base), base)
        ours.tables = tokenizer_tables(made_up(KnowledgeBase.load(*flags.knowledge).all_names(), flags.entities), 8)
        ours.save_pretrained(folder)
        del ours
        started = time.perf_counter()
        ours = EntityTokenizer.from_pretrained(folder)
        ours(texts[0])
        size = Path(folder, "knowledge.json").stat().st_size / 1e6
        print(f"{flags.entities:,} entities, {size:.0f} MB: loaded and used in {time.perf_counter() - started:.1f} s")
    types = [each for row in ours(texts, truncation=True)["token_type_ids"] for each in row]
    print(f"{len(texts):,} texts, {len(types):,} tokens, {sum(map(bool, types)) / len(types):.0%} of them in mentions")
    for title, call in CALLS.items():
        ratios = sorted(seconds(call, base, texts) / seconds(call, ours, texts) for _ in range(flags.rounds))
        print(f"{title}: peer / ours {median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})")


if __name__ == "__main__":
    main()

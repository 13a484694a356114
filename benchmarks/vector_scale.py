"""Retrofitting beside a NumPy loop, and counter-fitting's memory, on many made-up words."""

from __future__ import annotations

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from knowfuse.vectors import Vectors
from knowfuse.vectors.refining.retrofitting import retrofit

from .stages import in_new_process

# The number of passes in Faruqui et al.'s paper.
PASSES, NEIGHBOURS, GROUP = 10, 6, 10


def retrofit_word_by_word(start: np.ndarray, pairs: np.ndarray, passes: int = PASSES) -> np.ndarray:
    """In place, which needs the fewest passes, and with one NumPy sum for all of a word's neighbours."""
    linked: list[set[int]] = [set() for _ in start]
    for first, second in pairs.tolist():
        linked[first].add(second)
        linked[second].add(first)
    neighbours, vectors = [(word, np.array(sorted(own))) for word, own in enumerate(linked) if own], start.copy()
    for _ in range(passes):
        for word, own in neighbours:
            vectors[word] = (start[word] + vectors[own].sum(0) / len(own)) / 2
    return vectors


def made_up(words: int, size: int, named: int) -> tuple[np.ndarray, np.ndarray]:
    """Vectors in groups that are near enough to be neighbours, and random pairs among the first `named`."""
    random = np.random.default_rng(0)
    matrix = 0.4 * random.standard_normal((words, size), np.float32)
    matrix += random.standard_normal((words // GROUP + 1, size), np.float32)[random.permutation(words) // GROUP]
    pairs = random.integers(named, size=(named * NEIGHBOURS // 2, 2))
    return matrix, pairs[pairs[:, 0] != pairs[:, 1]]


def retrofitting(words: int, size: int, rounds: int) -> None:
    matrix, pairs = made_up(words, size, words)
    sides, seconds, results = (retrofit, retrofit_word_by_word), ([], []), [matrix, matrix]
    for number in range(rounds):
        for at in (0, 1)[:: -1 if number % 2 else 1]:
            started = time.perf_counter()
            results[at] = sides[at](matrix, pairs)
            seconds[at].append(time.perf_counter() - started)
    ratios = [theirs / ours for ours, theirs in zip(*seconds, strict=True)]
    solved = retrofit_word_by_word(matrix[:, :4].astype(np.float64), pairs, 2 * PASSES)
    errors = [np.abs(each[:, :4] - solved).max() for each in results]
    print(
        f"retrofitting: ours {median(seconds[0]):.1f} s, peer / ours {median(ratios):.2f} ({min(ratios):.2f} to "
        f"{max(ratios):.2f}); largest error: ours {errors[0]:.0e}, the peer's {errors[1]:.0e}",
        flush=True,
    )


def counter_fitting(words: int, size: int, named: int) -> None:
    matrix, pairs = made_up(words, size, named)
    with tempfile.TemporaryDirectory() as scratch:
        Vectors([f"w{at}" for at in range(words)], matrix).save(Path(scratch, "words.bin"))
        for name, own in {"synonyms": pairs[len(pairs) // 10 :], "antonyms": pairs[: len(pairs) // 10]}.items():
            Path(scratch, f"{name}.txt").write_text("".join(f"w{a} w{b}\n" for a, b in own.tolist()))
        (cost,) = in_new_process("counter_fitting", scratch)
    print(f"{cost.stage}, {len(pairs):,} pairs of {named:,} words: {cost.seconds:.0f} s, peak {cost.peak / 1e9:.2f} GB")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=400_000)
    parser.add_argument("--size", type=int, default=300)
    parser.add_argument("--named", type=int, default=40_000, help="words that counter-fitting's constraints name")
    parser.add_argument("--rounds", type=int, default=3)
    flags = parser.parse_args(argv)
    if flags.rounds:
        retrofitting(flags.words, flags.size, flags.rounds)
    if flags.named:
        counter_fitting(flags.words, flags.size, flags.named)


if __name__ == "__main__":
    main()

"""Which records train, and which are held out for the probe."""

from __future__ import annotations

import hashlib
import math
from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass
from random import Random
from typing import Any

from ...knowledge import Lexicon, Sense
from ...knowledge.records import Record
from ...tokenization.plain_text import split_at_name
from ..config import InfusionConfig

# Below this share of rows, words with several senses are too few to stand for the dictionary.
MIN_AMBIGUOUS_SHARE = 0.1
TRAINED_PROBE_SIZE = 200


@dataclass
class Split:
    """`kept` is all that is not held out, and `train` the part of it that trains. `probe` is what can be asked
    of the records in `held_out`, and `trained_probe` of the trained ones.
    """

    train: list[Record]
    kept: list[Record]
    probe: list[Record]
    trained_probe: list[Record]
    held_out: list[Record]
    held_out_by: str


def candidates_of(records: Iterable[Record]) -> dict[str, Any]:
    """Sorted, since the order of a file may tell which sense is the most common."""
    senses, entities, categories = defaultdict(set), set(), set()
    for record in records:
        if isinstance(record, Sense):
            senses[record.word].add(record.sense)
        else:
            entities.add(record.entity)
            categories.add(record.category)
    if senses:
        return {"sense": {word: sorted(senses[word]) for word in sorted(senses)}}
    return {"entity": sorted(entities), "category": sorted(categories)}


def _askable(lexicon: Lexicon, groups: Iterable[list[Record]]) -> set[Record]:
    """The records that make a fair question.

    A word with one sense would be a point for free, and a text that several entities share has no one answer.
    """
    if lexicon.shape == "attributes":
        return {record for group in groups if len({each[0] for each in group}) == 1 for record in group}
    senses = candidates_of(lexicon.records)["sense"]
    in_context = [record for record in lexicon.records if record[2]]
    ambiguous = [record for record in in_context if len(senses[record[0]]) > 1]
    return set(ambiguous if len(ambiguous) >= MIN_AMBIGUOUS_SHARE * len(in_context) else in_context)


def split_lexicon(lexicon: Lexicon, args: InfusionConfig, homonyms: Container[str] = ()) -> Split:
    """Holds out whole groups, so that no question can be answered by looking its phrase or text up in training.

    Nothing is asked about `homonyms`, whose wording holds one of their facts.
    """
    groups = _groups(lexicon)
    can_be_asked = {record for record in _askable(lexicon, groups.values()) if record[0] not in homonyms}
    wanted = min(args.max_probe_samples, math.ceil(args.probe_fraction * len(can_be_asked)))
    probe: list[Record] = []
    kept: list[Record] = []
    held_out: list[Record] = []
    # By hash, so that the same rows in another order or another file format give the same split.
    for key in sorted(groups, key=lambda key: hashlib.sha256(f"{args.seed}:{key}".encode()).digest()):
        questions = [record for record in groups[key] if record in can_be_asked]
        if questions and len(probe) < wanted and 2 * (len(held_out) + len(groups[key])) <= len(lexicon):
            probe += questions
            held_out += groups[key]
        else:
            kept += groups[key]
    size = min(math.ceil(args.train_fraction * len(kept)), args.max_train_samples or len(kept))
    train = Random(args.seed).sample(kept, size)
    trained_probe = [record for record in train if record in can_be_asked][:TRAINED_PROBE_SIZE]
    return Split(train, kept, probe, trained_probe, held_out, _unit(lexicon))


def _groups(lexicon: Lexicon) -> dict[str, list[Record]]:
    groups = defaultdict(list)
    for record in sorted(lexicon.records):
        groups[group_of(record)].append(record)
    return groups


def group_of(record: Record) -> str:
    if isinstance(record, Sense):
        return record.phrase or record.sentence or f"{record.word}\t{record.sense}"
    return "\t".join(split_at_name(record.text, record.entity)).casefold()


def _unit(lexicon: Lexicon) -> str:
    if lexicon.shape == "attributes":
        return "text"
    return "phrase" if any(isinstance(record, Sense) and record.phrase for record in lexicon.records) else "sentence"

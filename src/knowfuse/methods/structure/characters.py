"""Which characters have an embedding, which are composed, and what each one's parts are."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from tokenizers import Tokenizer

from ...errors import InputError
from ...knowledge.structures import StructureTable
from .config import StructureConfig
from .packing import draw_for

MOST_CHARACTERS_HELD_OUT = 0.05
HAS_LEARNED_HELD_OUT = "has_learned_held_out"


@dataclass
class Characters:
    """The characters that have both parts and an embedding, with their ids.

    Those `held_out` train neither the parts nor the structure loss until the probe is over, and count as `fitted` in
    a checkpoint that has learned them since. Those `added` were unknown to the first backbone.
    """

    fitted: dict[str, int]
    held_out: dict[str, int]
    added: dict[str, int]

    @classmethod
    def of(cls, tables: dict[str, Any], vocabulary: dict[str, int]) -> Characters:
        held_out, added = ({each: vocabulary[each] for each in tables[key]} for key in ("held_out", "added"))
        if tables.get(HAS_LEARNED_HELD_OUT):
            held_out = {}
        known = {each: vocabulary[each] for each in tables["structures"] if each in vocabulary}
        return cls(
            {each: at for each, at in known.items() if each not in held_out and each not in added}, held_out, added
        )

    @property
    def trained(self) -> dict[str, int]:
        return self.fitted | self.added

    def after_probe(self) -> Characters:
        return Characters(self.fitted | self.held_out, {}, self.added)


def plan_tables(
    table: StructureTable, backend: Tokenizer, corpus: Container[str], earlier: dict[str, Any], args: StructureConfig
) -> dict[str, Any]:
    """The tokenizer's tables. `earlier` are those of the checkpoint that this run continues, if any.

    Its characters keep their roles, so that with the same table the model starts exactly as it was left.
    """
    length, vocabulary = args.structure_length, backend.get_vocab()
    if earlier.get("structure_length", length) != length:
        raise InputError(f"--structure_length must be {earlier['structure_length']}, as in the checkpoint")
    added = set(earlier.get("added", ""))
    known = {each for each in vocabulary if each in table} - added
    share = min(args.probe_fraction, MOST_CHARACTERS_HELD_OUT)
    held_out = set(earlier["held_out"]) if earlier else {each for each in known if draw_for(each, args.seed) < share}
    unknown = {each for each in table.parts if each not in vocabulary and _survives_normalizing(each, backend)}
    added |= {each for each in unknown if each in corpus and args.add_characters}

    # A component that the backbone's characters do not show says nothing, and gives way to its own parts.
    shown = {part for character in known - held_out for part in (character, *table.decompose(character, length))}
    structures = earlier.get("structures", {}) | {
        each: " ".join(table.decompose(each, length, None if each in known else shown))
        for each in known | unknown | added
        if each in table
    }
    kept = sorted(each for each in structures if args.compose_characters or each in vocabulary or each in added)
    return {
        "sources": table.sources + [each for each in earlier.get("sources", ()) if each not in table.sources],
        "structure_length": length,
        "added": "".join(sorted(added)),
        "held_out": "".join(sorted(held_out)),
        HAS_LEARNED_HELD_OUT: earlier.get(HAS_LEARNED_HELD_OUT, False),
        "parts": ["", *sorted({part for each in kept for part in structures[each].split()})],
        "structures": {each: structures[each] for each in kept},
    }


def _survives_normalizing(character: str, backend: Tokenizer) -> bool:
    """Not so where the tokenizer drops it, or reads it as another, as it may with an accent or a private character."""
    return backend.normalizer is None or backend.normalizer.normalize_str(character).strip() == character
